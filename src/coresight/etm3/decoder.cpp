#include "coresight/etm3/quick_walk.hpp"
#include "coresight/follower/follower.hpp"
#include "coresight/packet_stream.hpp"
#include "coresight/source_decoder.hpp"

namespace braid::coresight::etm3 {
namespace {

static_assert(Steps::capacity < Batch<Element>::capacity, "a row and a held element take one reservation");

/// Turns ETMv3 packets into elements. Each atom is one instruction, so there are no blocks to remember.
class Interpreter {
public:
    explicit Interpreter(const Source& source)
        : follower_(source, {}),
          source_(*source.id),
          cycle_accurate_(source.config.etmcr & 1U << 12),
          lists_idle_cycles_(cycle_accurate_ && source.config.lists_idle_cycles),
          is_microcontroller_(source.config.profile == Profile::microcontroller),
          common_tag_(Tag{.source = source_, .flags = cycle_flag()}.word()) {}

    void announce(Workspace& workspace, Reason reason, std::uint64_t offset) const {
        follower_.emit(workspace, {.kind = ElementKind::no_sync, .reason = reason, .offset = offset});
    }

    /// Follows P-headers and plain branch addresses without making packets of them.
    [[gnu::always_inline]] std::uint32_t take_in_bulk(Workspace& workspace, Parser& parser, const Run& run,
                                                      std::uint32_t index, Statistics::Counts& counts) {
        if (lists_idle_cycles_) {
            const std::uint32_t end = list_row(workspace, run, index);
            counts.packets += end - index;
            return end;
        }
        return cycle_accurate_ ? follow_packets<true>(workspace, parser, run, index, counts)
                               : follow_packets<false>(workspace, parser, run, index, counts);
    }

    void take(Workspace& workspace, const Packet& packet) {
        const bool takes_back = packet.has(Packet::cancels) && held_count_ != 0;
        const std::uint64_t next = takes_back                  ? held_[0].start
                                   : follower_.knows_address() ? follower_.address()
                                                               : 0;
        if (packet.has(Packet::cancels)) cancel();
        if (packet.kind == PacketKind::atoms) {
            release(workspace);
            return follow_packet(workspace, packet);
        }
        // Idle cycles wait across a branch for the instruction at its target.
        const bool only_branches = packet.kind == PacketKind::exception_return ||
                                   (packet.kind == PacketKind::address && !packet.has(Packet::has_context) &&
                                    !packet.has(Packet::has_exception));
        if (!only_branches || reported_unknown_) {
            drain(workspace);
        } else if (packet.kind != PacketKind::exception_return || held_count_ != 1 || is_microcontroller_) {
            release(workspace);
        }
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
        if (packet.kind == PacketKind::address) branch(workspace, packet, next);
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
        release(workspace);
        // Whether cycles wait cannot be predicted, so their element is written either way.
        Element* const out = workspace.elements.reserve();
        *out = idle_element(idle_offset_);
        workspace.elements.extend_to(out + (std::exchange(idle_cycles_, 0) != 0));
        return Reason::none;
    }

    bool operator==(const Interpreter& other) const {
        return follower_ == other.follower_ && synchronised_ == other.synchronised_ &&
               reported_unknown_ == other.reported_unknown_ && idle_cycles_ == other.idle_cycles_ &&
               idle_offset_ == other.idle_offset_ &&
               std::ranges::equal(std::span(held_).first(held_count_),
                                  std::span(other.held_).first(other.held_count_));
    }

private:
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

    /// `next` is the instruction that would have run, or 0.
    void branch(Workspace& workspace, const Packet& packet, std::uint64_t next) {
        go_to(packet);
        if (packet.has(Packet::has_context) && packet.context != follower_.context()) {
            follower_.enter(workspace, packet.context, {.offset = packet.offset});
        }
        if (!packet.has(Packet::has_exception)) return;
        follower_.emit(workspace, {.start = next,
                                   .count = static_cast<std::uint32_t>(packet.value),
                                   .kind = ElementKind::exception,
                                   .offset = packet.offset});
    }

    template <bool cycle_accurate>
    [[gnu::always_inline]] std::uint32_t follow_packets(Workspace& workspace, Parser& parser, const Run& run,
                                                        std::uint32_t index, Statistics::Counts& counts) {
        constexpr auto& table = step_table<cycle_accurate>;
        Code& code = follower_.code(workspace);
        Steps steps;
        do {
            if (table.is_header(run.bytes[index])) {
                const std::uint32_t end = steps.spread<cycle_accurate>(run, index);
                counts.packets += end - std::exchange(index, end);
                // Why the row ended is predicted now, and would not be after its walk. So each reason has its
                // own call, and the return address remembers it.
                if (index == run.size) {
                    follow(workspace, code, steps);
                    return index;
                }
                if (table.is_header(run.bytes[index])) {
                    follow(workspace, code, steps);
                    continue;
                }
                follow(workspace, code, steps);
            }
            if (!(run.bytes[index] & 1) || !synchronised_ || reported_unknown_) break;
            const Parser::PlainBranch branch = parser.peek_plain_branch(run, index);
            if (branch.size == 0) break;
            parser.accept(branch);
            release(workspace);
            follower_.go_to(branch.address, branch.isa);
            ++counts.packets;
            index += branch.size;
        } while (index != run.size);
        return index;
    }

    /// Follows one row of P-headers. Only the commonest case is in line.
    [[gnu::noinline]] void follow(Workspace& workspace, Code& code, const Steps& steps) {
        const Step* rest = steps.begin();
        if (steps.count != 0 && can_hurry(Isa::t32)) [[likely]]
            rest = follow_quickly<Isa::t32>(workspace, code.last_window(), rest, steps.end(), steps.places);
        if (rest != steps.end()) [[unlikely]]
            follow_rest(workspace, code, steps, rest);
        idle_cycles_ += steps.idle_cycles;
        idle_offset_ = steps.last_offset;
    }

    bool can_hurry(Isa isa) const {
        return follower_.knows_address() && follower_.isa() == isa && held_count_ < 2;
    }

    /// Alternates quick walks, cut to the window that they start in, with the steps that they cannot take.
    [[gnu::noinline]] void follow_rest(Workspace& workspace, Code& code, const Steps& steps,
                                       const Step* step) {
        while (step != steps.end()) {
            const Step* const start = step;
            if (can_hurry(Isa::t32) || can_hurry(Isa::a32)) {
                const Memory::Window& window = code.window_at(follower_.address());
                const Step* const end = QuickWalk::furthest(window, follower_.address(), step, steps.end());
                step = follower_.isa() == Isa::t32
                           ? follow_quickly<Isa::t32>(workspace, window, step, end, steps.places)
                           : follow_quickly<Isa::a32>(workspace, window, step, end, steps.places);
            }
            if (step != start) continue;
            follow_slowly(workspace, *step, steps.places.offset(step->mark));
            ++step;
        }
    }

    /// Like `follow`, with an element for each idle header. It stops before a header that the quick walk has
    /// not finished, which then comes as a packet.
    [[gnu::noinline]] std::uint32_t list_row(Workspace& workspace, const Run& run, std::uint32_t index) {
        constexpr auto& table = step_table<true>;
        if (!table.is_header(run.bytes[index]) || !follower_.knows_address() || follower_.isa() > Isa::t32)
            return index;
        Steps steps;
        const std::uint32_t end = steps.spread<true>(run, index);
        Element* const ranges = workspace.ranges.data();
        QuickWalk walk = {ranges, follower_.address(), steps.begin()};
        if (steps.count != 0) {
            const Memory::Window& window = follower_.code(workspace).window_at(walk.address);
            const Step* const last = QuickWalk::furthest(window, walk.address, steps.begin(), steps.end());
            if (follower_.isa() == Isa::t32) {
                walk.follow<Isa::t32>(window, last, steps.places, common_tag_);
            } else {
                walk.follow<Isa::a32>(window, last, steps.places, common_tag_);
            }
        }
        const auto walked = static_cast<std::size_t>(walk.out - ranges);

        release(workspace);
        Element* out = workspace.elements.reserve();
        std::size_t done = 0;
        for (; index != end && !(walk.lost && done == walked); ++index) {
            const std::size_t header = run.bytes[index];
            const std::size_t count = table.counts[header];
            if (done + count > walked) break;
            Element* const first = out;
            if (count == 0) {
                *out++ = {.kind = ElementKind::cycle_count,
                          .source = source_,
                          .flags = Element::has_cycles,
                          .offset = run.offset(index)};
            }
            for (const std::size_t last = done + count; done != last; ++done) {
                *out++ = ranges[done];
            }
            first->cycles = table.steps[0][header * 4].cycles;
            held_count_ = count != 0;
        }
        if (held_count_ != 0) held_[0] = *--out;
        workspace.elements.extend_to(out);
        follower_.go_to(done == walked ? walk.address : ranges[done].start, follower_.isa());
        if (walk.lost && done == walked) follower_.lose_track();
        return index;
    }

    /// Returns the first step that it leaves undone.
    template <Isa isa>
    [[gnu::always_inline]] const Step* follow_quickly(Workspace& workspace, const Memory::Window& window,
                                                      const Step* step, const Step* end, MarkPlaces places) {
        // Whether one element is held cannot be predicted, so it is copied either way.
        Element* first = workspace.elements.reserve();
        *first = held_[0];
        first += held_count_;
        QuickWalk walk = {first, follower_.address(), step};
        walk.follow<isa>(window, end, places, common_tag_);
        if (walk.out == first) return step;
        first->cycles += std::exchange(idle_cycles_, 0);
        held_[0] = walk.out[-1];
        held_count_ = 1;
        workspace.elements.extend_to(walk.out - 1);
        follower_.move_to(walk.address, walk.lost);
        return walk.step;
    }

    [[gnu::noinline]] void follow_slowly(Workspace& workspace, Step step, std::uint64_t offset) {
        release(workspace);
        idle_cycles_ += step.cycles;
        if (!follower_.knows_address()) return pass_unknown(workspace, true, offset);
        Block block = follower_.code(workspace).walk_straight(follower_.address(), follower_.isa(), 1);
        block.range.cycles = std::exchange(idle_cycles_, 0);
        block.range.flags |= cycle_flag() | step.taken() * Element::taken;
        block.range.source = source_;
        block.range.offset = offset;
        if (block.range.reason != Reason::none) {
            // A gap in memory keeps its cycles, but a problem has none.
            if (block.range.reason != Reason::missing_memory && !lists_idle_cycles_)
                idle_cycles_ = block.range.cycles;
            return follower_.give_up(workspace, block.range);
        }
        held_[held_count_++] = block.range;
        follower_.move_past(block.range, block.target);
        if (follower_.knows_address()) follower_.go_to(follower_.address() & 0xffffffff, follower_.isa());
    }

    void pass_unknown(Workspace& workspace, bool has_instruction, std::uint64_t offset) {
        if (std::exchange(reported_unknown_, true) || !has_instruction || !(synchronised_ || cycle_accurate_))
            return;
        follower_.emit(workspace, {.cycles = std::exchange(idle_cycles_, 0),
                                   .kind = ElementKind::unknown_address,
                                   .flags = cycle_flag(),
                                   .offset = offset});
    }

    /// Only when idle cycles are listed do P-headers come as packets.
    void follow_packet(Workspace& workspace, const Packet& packet) {
        const AtomHeader atoms = read_atom_header(packet.header, cycle_accurate_);
        unsigned index = 0;
        unsigned cycles_left = atoms.cycles;
        for (; index < atoms.count && follower_.knows_address(); ++index) {
            const auto taken = static_cast<std::uint8_t>(atoms.outcomes >> index & 1);
            follow_slowly(workspace, {atoms.cycles_before(index), taken}, packet.offset);
            cycles_left -= atoms.cycles_before(index);
        }
        if (index == atoms.count && cycles_left == 0) return;
        release(workspace);
        idle_cycles_ = cycles_left;
        const bool is_news = !follower_.knows_address() && !reported_unknown_ && index != atoms.count;
        if (!follower_.knows_address()) pass_unknown(workspace, is_news, packet.offset);
        if (is_news) return;
        workspace.elements.add(idle_element(packet.offset));
        idle_cycles_ = 0;
    }

    Element idle_element(std::uint64_t offset) const {
        return {.cycles = idle_cycles_,
                .kind = ElementKind::cycle_count,
                .source = source_,
                .flags = Element::has_cycles,
                .offset = offset};
    }

    void release(Workspace& workspace) {
        Element* const out = workspace.elements.reserve();
        out[0] = held_[0];
        if (held_count_ == 2) [[unlikely]]
            out[1] = held_[1];
        workspace.elements.extend_to(out + held_count_);
        held_count_ = 0;
    }

    /// The cancelled instruction's cycles passed all the same.
    void cancel() {
        if (held_count_ != 0 && !lists_idle_cycles_) idle_cycles_ += held_[0].cycles;
        held_count_ = 0;
    }

    std::uint16_t cycle_flag() const { return cycle_accurate_ ? Element::has_cycles : 0; }

    Follower follower_;
    /// The last instruction and an exception return after it, which the next packet may cancel.
    std::array<Element, 2> held_{};
    unsigned held_count_ = 0;
    /// Since the last instruction, up to the header at `idle_offset_`.
    std::uint32_t idle_cycles_ = 0;
    std::uint64_t idle_offset_ = 0;
    std::uint8_t source_;
    bool cycle_accurate_;
    bool lists_idle_cycles_;
    bool is_microcontroller_;
    /// What the tags of all its ranges share.
    std::uint64_t common_tag_;
    bool synchronised_ = false;
    bool reported_unknown_ = false;
};

}  // namespace
}  // namespace braid::coresight::etm3

namespace braid::coresight {

std::unique_ptr<SourceDecoder> make_etm3_decoder(const Source& source, Depth depth) {
    return make_protocol_decoder<PacketStream<etm3::Parser>, etm3::Interpreter>(source, depth);
}

}  // namespace braid::coresight
