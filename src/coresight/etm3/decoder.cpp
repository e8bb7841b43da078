#include "coresight/etm3/parser.hpp"
#include "coresight/flow/follower.hpp"
#include "coresight/packet_stream.hpp"
#include "coresight/source_decoder.hpp"

namespace braid::coresight::etm3 {
namespace {

/// A step is an instruction or a stretch of idle cycles, and makes one element.
enum Step : std::uint8_t { executed = 1, is_instruction = 2, one_cycle = 4 };

/// A P-header's steps; none if it is reserved or empty.
struct alignas(32) Steps {
    std::array<std::uint8_t, 16> steps{};
    std::uint8_t count = 0;
};

constexpr std::array<Steps, 256> make_step_table(bool cycle_accurate) {
    std::array<Steps, 256> table;
    for (unsigned header = 0x80; header < table.size(); header += 2) {
        const AtomHeader atoms = read_atom_header(header, cycle_accurate);
        Steps& entry = table[header];
        entry.count = std::max<unsigned>(atoms.count, atoms.cycles != 0);
        for (unsigned index = 0; index < entry.count; ++index) {
            const unsigned cycles = atoms.cycle_per_atom ? 1 : index == 0 ? atoms.cycles : 0;
            entry.steps[index] =
                cycles * one_cycle | (atoms.count != 0) * is_instruction | (atoms.outcomes >> index & 1);
        }
    }
    return table;
}

constexpr std::array<Steps, 256> step_tables[] = {make_step_table(false), make_step_table(true)};

/// The element of a step that does not branch.
struct alignas(32) PlainStep {
    std::uint64_t address_mask;
    std::uint64_t tag;
    std::uint32_t count;
    std::uint32_t cycles;
};

/// By whether the instruction is wide in T32, or conditional in A32, and then by step.
template <Isa isa>
constexpr auto plain_steps = [] {
    std::array<std::array<PlainStep, 9 * one_cycle>, 2> table{};
    for (unsigned variant = 0; variant < 2; ++variant) {
        for (unsigned bits = 0; bits < table[variant].size(); ++bits) {
            const Tag range = {
                .isa = isa,
                .size = static_cast<std::uint8_t>(isa == Isa::t32 && !variant ? 2 : 4),
                .flags = static_cast<std::uint16_t>((bits & executed) |
                                                    (isa == Isa::a32 && variant ? Element::conditional : 0))};
            const Tag idle = {.kind = ElementKind::cycle_count, .isa = Isa::unknown};
            table[variant][bits] = bits & is_instruction
                                       ? PlainStep{UINT64_MAX, range.word(), 1, bits / one_cycle}
                                       : PlainStep{0, idle.word(), 0, bits / one_cycle};
        }
    }
    return table;
}();

/// The steps of neighbouring P-headers.
struct Row {
    static constexpr unsigned capacity = 128;

    explicit Row(Offsets start) : offsets(start) {}

    std::uint64_t offset(unsigned step) const { return offsets.after(packets[step]); }

    Offsets offsets;
    unsigned count = 0;
    std::array<std::uint8_t, capacity + 16> steps;
    std::array<std::uint8_t, capacity + 16> packets;  ///< Which packet each step is from
};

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
        const std::array<Steps, 256>& table = step_tables[cycle_accurate_];
        while (index < run.size && table[run.bytes[index]].count != 0) {
            const Bytes headers(run.bytes + index, run.size - index);
            Row row(Offsets(run, index));
            unsigned count = 0;
            unsigned packets = 0;
            for (; packets < headers.size() && count < Row::capacity; ++packets) {
                const Steps& entry = table[headers[packets]];
                if (entry.count == 0) break;
                std::memcpy(&row.steps[count], entry.steps.data(), entry.steps.size());
                std::memset(&row.packets[count], static_cast<int>(packets), entry.steps.size());
                count += entry.count;
            }
            row.count = count;
            follow(workspace, row);
            counts.packets += packets;
            index += packets;
        }
        return index;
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

    void follow(Workspace& workspace, const Row& row) {
        drain(workspace);
        Code& code = follower_.code(workspace);
        for (unsigned step = 0; step < row.count;) {
            if (!follower_.knows_address()) {
                step = skip(workspace, row, step);
                continue;
            }
            const unsigned first = step;
            if (follower_.isa() == Isa::t32) step = follow_quickly<Isa::t32>(workspace, code, row, step);
            if (follower_.isa() == Isa::a32) step = follow_quickly<Isa::a32>(workspace, code, row, step);
            if (step == first && !follow_step(workspace, code, row, step++)) continue;
            if (step == row.count && row.steps[step - 1] & is_instruction) {
                Element* const last = workspace.elements.reserve(0) - 1;
                held_[held_count_++] = *last;
                workspace.elements.extend_to(last);
            }
        }
    }

    /// Follows steps while they stay in one stretch of memory and one instruction set.
    template <Isa isa>
    [[gnu::noinline]] unsigned follow_quickly(Workspace& workspace, Code& code, const Row& row,
                                              unsigned step) {
        std::uint64_t address = follower_.address();
        const Memory::Window window = code.window_at(address);
        if (window.bytes.size() < 4) return step;
        const Offsets offsets = row.offsets;
        const std::uint64_t common_tag = Tag{.source = source_, .flags = cycle_flag()}.word();
        const std::uint64_t last_place = window.bytes.size() - 4;
        const std::uint8_t* next = &row.steps[step];
        const std::uint8_t* const end = &row.steps[row.count];
        Element* out = workspace.elements.reserve(end - next);
        bool lost = false;
        for (std::uint64_t place; next != end && !lost && (place = address - window.address) <= last_place;) {
            // Every step is first written as idle or as a plain instruction, without a branch to mispredict.
            const auto opcode = load<std::uint32_t>(window.bytes.data() + place);
            const unsigned bits = *next;
            const unsigned variant = isa == Isa::t32 ? isa::is_wide_t32(opcode) : opcode >> 28 < 14;
            const PlainStep& plain = plain_steps<isa>[variant][bits];
            const std::uint64_t start = address;
            address += (bits & is_instruction) << (isa == Isa::t32 ? variant : 1);
            out->start = start & plain.address_mask;
            out->end = address & plain.address_mask;
            out->count = plain.count;
            out->cycles = plain.cycles;
            Tag::store(*out, common_tag | plain.tag);
            out->offset = offsets.after(row.packets[next - row.steps.data()]);
            if (isa::Set<isa>::may_matter(opcode) & plain.count) [[unlikely]] {
                const Instruction instruction = isa::Set<isa>::classify(start, opcode);
                if (instruction.exchanges) {
                    address = start;
                    break;
                }
                if (instruction.type < InstructionType::data_barrier) out->type = instruction.type;
                out->flags |= flags_of(instruction);
                address = bits & executed && is_direct(instruction.type) ? instruction.target : address;
                lost = bits & executed && is_indirect(instruction.type);
            }
            ++out;
            ++next;
        }
        workspace.elements.extend_to(out);
        follower_.go_to(address, isa);
        if (lost) follower_.lose_track();
        return static_cast<unsigned>(next - row.steps.data());
    }

    /// Follows any one step. False if its code cannot be had.
    bool follow_step(Workspace& workspace, Code& code, const Row& row, unsigned step) {
        const unsigned bits = row.steps[step];
        Block block = {{.kind = ElementKind::cycle_count}};
        if (bits & is_instruction) block = code.walk_straight(follower_.address(), follower_.isa(), 1);
        block.range.cycles = bits / one_cycle;
        block.range.flags |= cycle_flag() | (bits & executed);
        block.range.offset = row.offset(step);
        if (block.range.reason != Reason::none) {
            follower_.give_up(workspace, block.range);
            return false;
        }
        follower_.emit(workspace, block.range);
        if (bits & is_instruction) follower_.move_past(block.range, block.target);
        return true;
    }

    /// Accounts for the rest of a packet whose address is not known.
    unsigned skip(Workspace& workspace, const Row& row, unsigned step) {
        const bool is_news = !reported_unknown_ && row.steps[step] & is_instruction;
        Element element = {.kind = is_news ? ElementKind::unknown_address : ElementKind::cycle_count,
                           .flags = cycle_flag(),
                           .offset = row.offset(step)};
        for (const unsigned packet = row.packets[step]; step < row.count && row.packets[step] == packet;
             ++step) {
            element.cycles += row.steps[step] / one_cycle;
        }
        if (cycle_accurate_ || (is_news && synchronised_)) follower_.emit(workspace, element);
        reported_unknown_ = true;
        return step;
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
