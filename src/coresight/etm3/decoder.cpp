#include "coresight/etm3/parser.hpp"
#include "coresight/flow/follower.hpp"
#include "coresight/packet_stream.hpp"
#include "coresight/source_decoder.hpp"

namespace braid::coresight::etm3 {
namespace {

using AtomTable = std::array<AtomHeader, 64>;

constexpr AtomTable make_atom_table(bool cycle_accurate) {
    AtomTable table;
    for (unsigned index = 0; index < table.size(); ++index) {
        table[index] = read_atom_header(0x80 | index << 1, cycle_accurate);
    }
    return table;
}

constexpr AtomTable atom_tables[] = {make_atom_table(false), make_atom_table(true)};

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

    /// Follows a row of P-headers without making packets of them.
    std::uint32_t skim(Workspace& workspace, Parser& /*parser*/, const Run& run, std::uint32_t index,
                       Statistics::Counts& counts) {
        if (!is_atom_header(run.bytes[index])) return index;
        Code& code = follower_.code(workspace);
        const std::uint32_t first = index;
        for (; index < run.size && is_atom_header(run.bytes[index]); ++index) {
            const AtomHeader atoms = atom_tables[cycle_accurate_][run.bytes[index] >> 1 & 0x3f];
            if (!atoms.valid) break;
            follow(workspace, code, atoms, run.offset(index));
        }
        counts.packets += index - first;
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

    void follow(Workspace& workspace, Code& code, AtomHeader atoms, std::uint64_t offset) {
        const std::uint16_t cycle_flag = cycle_accurate_ ? Element::has_cycles : 0;
        unsigned cycles = atoms.cycles;
        if (atoms.count == 0) {
            drain(workspace);
            if (!cycle_accurate_) return;
            reported_unknown_ = !follower_.knows_address();
            follower_.emit(
                workspace,
                {.cycles = cycles, .kind = ElementKind::cycle_count, .flags = cycle_flag, .offset = offset});
            return;
        }
        for (unsigned index = 0; index < atoms.count; ++index) {
            drain(workspace);
            if (!follower_.knows_address()) return skip(workspace, cycles, offset);
            const unsigned share = atoms.cycle_per_atom ? 1 : cycles;
            cycles -= share;
            const std::uint64_t address = follower_.address();
            const Isa isa = follower_.isa();
            Instruction instruction;
            if (isa > Isa::a64 || !code.fetch(address, isa, instruction)) {
                const Reason reason = isa > Isa::a64 ? Reason::unsupported_isa : Reason::missing_memory;
                follower_.give_up(workspace, {.start = address,
                                              .end = address,
                                              .cycles = share,
                                              .reason = reason,
                                              .flags = cycle_flag,
                                              .offset = offset});
                continue;
            }
            Element& range = held_[held_count_++];
            range = {address, address + instruction.size, 1, share, ElementKind::range, source_, isa};
            Code::end_with(range, instruction);
            range.flags |= cycle_flag | (atoms.outcomes >> index & 1);
            range.offset = offset;
            follower_.move_past(range, instruction.target);
        }
    }

    /// Accounts for atoms that cannot be followed.
    void skip(Workspace& workspace, unsigned cycles, std::uint64_t offset) {
        if (!cycle_accurate_ && (reported_unknown_ || !synchronised_)) return;
        follower_.emit(workspace,
                       {.cycles = cycles,
                        .kind = reported_unknown_ ? ElementKind::cycle_count : ElementKind::unknown_address,
                        .flags = static_cast<std::uint16_t>(cycle_accurate_ ? Element::has_cycles : 0),
                        .offset = offset});
        reported_unknown_ = true;
    }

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
