#include "coresight/etm3/steps.hpp"
#include "coresight/flow/follower.hpp"
#include "coresight/packet_stream.hpp"
#include "coresight/source_decoder.hpp"

namespace braid::coresight::etm3 {
namespace {

/// Turns ETMv3 packets into elements. Each atom is one instruction, so there are no blocks to remember.
class Flow {
public:
    explicit Flow(const Source& source)
        : follower_(source, {}),
          source_(*source.id),
          cycle_accurate_(source.config.etmcr & 1U << 12),
          is_microcontroller_(source.config.profile == Profile::microcontroller) {}

    void announce(Workspace& workspace, Reason reason, std::uint64_t offset) const {
        follower_.emit(workspace, {.kind = ElementKind::no_sync, .reason = reason, .offset = offset});
    }

    /// Follows P-headers without making packets of them.
    std::uint32_t skim(Workspace& workspace, Parser& /*parser*/, const Run& run, std::uint32_t index,
                       Statistics::Counts& counts) {
        if (step_tables[cycle_accurate_][run.bytes[index]] == 0) return index;
        const std::uint32_t end =
            cycle_accurate_ ? follow<true>(workspace, run, index) : follow<false>(workspace, run, index);
        counts.packets += end - index;
        return end;
    }

    void take(Workspace& workspace, const Packet& packet) {
        if (packet.has(Packet::cancels)) forget_held();
        if (packet.kind != PacketKind::exception_return || held_count_ != 1 || is_microcontroller_)
            drain(workspace);
        const auto report = [&](ElementKind kind) -> Element& {
            return follower_.emit(workspace,
                                  {.cycles = packet.cycles, .kind = kind, .offset = packet.offset});
        };
        switch (packet.kind) {
            case PacketKind::bad:
                synchronised_ = false;
                lose_address();
                return announce(workspace, packet.reason, packet.offset);
            case PacketKind::instruction_sync:
                return synchronise(workspace, packet);
            case PacketKind::timestamp: {
                Element& timestamp = report(ElementKind::timestamp);
                timestamp.start = packet.value;
                timestamp.end = packet.timestamp;
                return;
            }
            case PacketKind::cycle_count:
                if (synchronised_ || cycle_accurate_)
                    report(ElementKind::cycle_count).flags = Element::has_cycles;
                return;
            default:
                if (!synchronised_) return;
        }
        if (packet.kind == PacketKind::address) branch(workspace, packet);
        if (packet.kind == PacketKind::context)
            follower_.enter(workspace, packet.context, {.offset = packet.offset});
        if (packet.kind == PacketKind::trigger) report(ElementKind::trigger);
        if (packet.kind == PacketKind::exception) report(ElementKind::exception);
        if (packet.kind == PacketKind::exception_return) {
            held_[held_count_++] = {
                .kind = ElementKind::exception_return, .source = source_, .offset = packet.offset};
        }
    }

    Reason drain(Workspace& workspace) {
        for (unsigned index = 0; index < held_count_; ++index) {
            workspace.elements.add(held_[index]);
        }
        forget_held();
        return Reason::none;
    }

    bool operator==(const Flow& other) const {
        return follower_ == other.follower_ && synchronised_ == other.synchronised_ &&
               reported_unknown_ == other.reported_unknown_ &&
               std::ranges::equal(std::span(held_).first(held_count_),
                                  std::span(other.held_).first(other.held_count_));
    }

private:
    void forget_held() { held_count_ = 0; }

    void lose_address() {
        follower_.lose_track();
        reported_unknown_ = false;
    }

    void go_to(const Packet& packet) {
        follower_.go_to(packet.address, packet.isa);
        reported_unknown_ = false;
    }

    void synchronise(Workspace& workspace, const Packet& packet) {
        if (!synchronised_ || packet.reason != Reason::none) {
            follower_.emit(workspace, {.kind = ElementKind::trace_on,
                                       .reason = std::max(packet.reason, Reason::start),
                                       .offset = packet.offset});
        }
        synchronised_ = true;
        go_to(packet);
        const std::uint16_t flags = packet.has(Packet::has_cycles) ? Element::has_cycles : 0;
        follower_.enter(workspace, packet.context,
                        {.cycles = packet.cycles, .flags = flags, .offset = packet.offset});
    }

    void branch(Workspace& workspace, const Packet& packet) {
        go_to(packet);
        if (packet.has(Packet::has_context) && packet.context != follower_.context()) {
            follower_.enter(workspace, packet.context, {.offset = packet.offset});
        }
        if (!packet.has(Packet::has_exception)) return;
        follower_.emit(workspace, {.count = static_cast<std::uint32_t>(packet.value),
                                   .kind = ElementKind::exception,
                                   .offset = packet.offset});
    }

    template <bool cycle_accurate>
    std::uint32_t follow(Workspace& workspace, const Run& run, std::uint32_t index) {
        drain(workspace);
        Code& code = follower_.code(workspace);
        bool ends_in_range = false;
        for (std::uint64_t steps = 0;
             index < run.size && (steps = step_tables[cycle_accurate][run.bytes[index]]) != 0;) {
            if (follower_.knows_address() && follower_.isa() <= Isa::t32) {
                steps = follower_.isa() == Isa::t32
                            ? follow_quickly<Isa::t32, cycle_accurate>(workspace, code, run, index)
                            : follow_quickly<Isa::a32, cycle_accurate>(workspace, code, run, index);
            }
            ends_in_range = steps == 0 ? workspace.elements.last().kind == ElementKind::range
                                       : follow_slowly(workspace, code, steps, run.offset(index++));
        }
        if (ends_in_range) held_[held_count_++] = workspace.elements.take_back();
        return index;
    }

    /// Follows packets while their code is in one stretch of memory and one instruction set. Returns the
    /// steps that are left of the packet at `index`, or 0 if it stopped between packets.
    template <Isa isa, bool cycle_accurate>
    [[gnu::noinline, gnu::flatten]] std::uint64_t follow_quickly(Workspace& workspace, Code& code,
                                                                 const Run& run, std::uint32_t& index) {
        const auto& table = step_tables[cycle_accurate];
        const std::uint8_t* header = run.bytes + index;
        const std::uint8_t* end = run.bytes + run.size;
        std::uint64_t steps = table[*header];
        std::uint64_t address = follower_.address();
        const Memory::Window window = code.window_at(address);
        if (window.bytes.size() < 4) return steps;
        const std::uintptr_t origin = reinterpret_cast<std::uintptr_t>(window.bytes.data()) - window.address;
        // Zero after a jump out of the window, or to an unknown address.
        std::uint64_t limit = window.address + window.bytes.size() - 3;
        const std::uint64_t source_tag = Tag{.source = source_}.word();
        Offsets offsets(run, index);
        Element* out = workspace.elements.reserve(4 * most_steps);
        const Element* const nearly_full = workspace.elements.limit() - most_steps;
        bool lost = false;
        while (address < limit) {
            // Every step is first written as idle or as a plain instruction, without a branch to mispredict.
            const auto opcode = load<std::uint32_t>(
                reinterpret_cast<const void*>(origin + static_cast<std::uintptr_t>(address)));
            const std::size_t step = steps & ((1U << step_width(cycle_accurate)) - 1);
            const std::size_t variant = isa == Isa::t32 ? isa::is_wide_t32(opcode) : opcode >> 28 < 14;
            const PlainStep& plain = plain_steps<isa, cycle_accurate>[step * 2 + variant];
            out->start = address;
            address += (step & step_is_instruction) << (isa == Isa::t32 ? variant : 1);
            out->end = address;
            out->count = plain.count;
            out->cycles = plain.cycles;
            Tag::store(*out, plain.tag | source_tag);
            out->offset = offsets.current();
            if ((isa::Set<isa>::mismatch(opcode) | (plain.count - 1)) == 0) [[unlikely]] {
                const Instruction instruction = isa::Set<isa>::classify(out->start, opcode);
                if (instruction.exchanges) {
                    address = out->start;
                    break;
                }
                if (instruction.type < InstructionType::data_barrier) out->type = instruction.type;
                out->flags |= flags_of(instruction);
                address = step & step_executed && is_direct(instruction.type) ? instruction.target : address;
                lost = step & step_executed && is_indirect(instruction.type);
                if (lost || address < window.address) {
                    limit = 0;
                    end = header + 1;
                }
            }
            ++out;
            steps >>= step_width(cycle_accurate);
            if (steps != 0) continue;
            ++header;
            if (header == end || out > nearly_full) break;
            steps = table[*header];
            if (steps == 0) break;
            offsets.advance(1);
        }
        workspace.elements.extend_to(out);
        follower_.go_to(address, isa);
        if (lost) follower_.lose_track();
        index = static_cast<std::uint32_t>(header - run.bytes);
        return steps;
    }

    /// Follows the rest of any packet. Returns whether that ended with an instruction.
    bool follow_slowly(Workspace& workspace, Code& code, std::uint64_t steps, std::uint64_t offset) {
        const unsigned width = step_width(cycle_accurate_);
        const auto next_step = [&] {
            return static_cast<unsigned>(std::exchange(steps, steps >> width)) & ((1U << width) - 1);
        };
        while (follower_.knows_address()) {
            const unsigned step = next_step();
            const std::uint64_t address = follower_.address();
            Block block = {{.start = address, .end = address, .kind = ElementKind::cycle_count}};
            if (step & step_is_instruction) block = code.walk_straight(address, follower_.isa(), 1);
            block.range.cycles = step / step_cycle;
            block.range.flags |= cycle_flag() | (step & step_executed);
            block.range.offset = offset;
            if (block.range.reason != Reason::none) {
                follower_.give_up(workspace, block.range);
            } else {
                follower_.emit(workspace, block.range);
                if (step & step_is_instruction) follower_.move_past(block.range, block.target);
            }
            if (steps == 0) return workspace.elements.last().kind == ElementKind::range;
        }
        const bool is_news = !reported_unknown_ && steps & step_is_instruction;
        Element element = {.kind = is_news ? ElementKind::unknown_address : ElementKind::cycle_count,
                           .flags = cycle_flag(),
                           .offset = offset};
        while (steps != 0) {
            element.cycles += next_step() / step_cycle;
        }
        if (cycle_accurate_ || (is_news && synchronised_)) follower_.emit(workspace, element);
        reported_unknown_ = true;
        return false;
    }

    std::uint16_t cycle_flag() const { return cycle_accurate_ ? Element::has_cycles : 0; }

    Follower follower_;
    /// The last instruction and an exception return after it, which the next packet may cancel.
    std::array<Element, 2> held_{};
    unsigned held_count_ = 0;
    std::uint8_t source_;
    bool cycle_accurate_;
    bool is_microcontroller_;
    bool synchronised_ = false;
    bool reported_unknown_ = false;
};

}  // namespace
}  // namespace braid::coresight::etm3

namespace braid::coresight {

std::unique_ptr<SourceDecoder> make_etm3_decoder(const Source& source, Depth depth) {
    return make_protocol_decoder<PacketStream<etm3::Parser>, etm3::Flow>(source, depth);
}

}  // namespace braid::coresight
