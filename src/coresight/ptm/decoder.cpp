#include "coresight/follower/follower.hpp"
#include "coresight/packet_stream.hpp"
#include "coresight/ptm/parser.hpp"
#include "coresight/source_decoder.hpp"

namespace braid::coresight::ptm {
namespace {

/// Turns PTM packets into elements.
class Interpreter {
public:
    explicit Interpreter(const Source& source)
        : follower_(source, {.data_barriers_end_blocks = (source.config.etmccer & 1U << 24) != 0,
                             .return_stack = (source.config.etmcr & 1U << 29) != 0}),
          cycle_accurate_(source.config.etmcr & 1U << 12) {}

    void announce(Workspace& workspace, Reason reason, std::uint64_t offset) const {
        follower_.emit(workspace, {.kind = ElementKind::no_sync, .reason = reason, .offset = offset});
    }

    /// Follows atoms and plain branch addresses without making a `Packet` of each.
    std::uint32_t take_in_bulk(Workspace& workspace, Parser& parser, const Run& run, std::uint32_t index,
                               Statistics::Counts& counts) {
        if (!synchronised_ || !is_outcome_header(run.bytes[index])) return index;
        return cycle_accurate_ ? follow_packets<true>(workspace, parser, run, index, counts)
                               : follow_packets<false>(workspace, parser, run, index, counts);
    }

    void take(Workspace& workspace, const Packet& packet) {
        if (packet.kind == PacketKind::instruction_sync) return synchronise(workspace, packet);
        if (packet.kind == PacketKind::bad) {
            synchronised_ = false;
            announce(workspace, packet.reason, packet.offset);
        }
        if (!synchronised_) return;
        switch (packet.kind) {
            case PacketKind::atoms:
                for (unsigned index = 0; index < packet.count; ++index) {
                    follow(workspace, packet, packet.value >> index & 1);
                }
                // A branch whose target is not on the return stack gets an address packet, never an atom.
                return follower_.pop_return(workspace, packet.offset);
            case PacketKind::address:
                return branch(workspace, packet);
            case PacketKind::waypoint:
                if (follower_.knows_address())
                    follower_.run_through(workspace, packet.address, packet.offset);
                return;
            case PacketKind::context:
                if (packet.context == follower_.context()) return;
                return follower_.enter(workspace, packet.context, {.offset = packet.offset});
            case PacketKind::timestamp: {
                Element& timestamp = report(workspace, ElementKind::timestamp, packet);
                timestamp.start = packet.value;
                timestamp.end = packet.timestamp;
                return;
            }
            case PacketKind::trigger:
                report(workspace, ElementKind::trigger, packet);
                return;
            case PacketKind::exception_return:
                report(workspace, ElementKind::exception_return, packet);
                return;
            default:
                return;
        }
    }

    static Reason drain(Workspace& /*workspace*/) { return Reason::none; }

    bool operator==(const Interpreter&) const = default;

private:
    template <bool cycle_accurate>
    [[gnu::noinline]] std::uint32_t follow_packets(Workspace& workspace, Parser& parser, const Run& run,
                                                   std::uint32_t index, Statistics::Counts& counts) {
        Code& code = follower_.code(workspace);
        const std::uint8_t* const bytes = run.bytes;
        const std::uint32_t size = run.size;
        constexpr std::uint16_t flags = cycle_accurate ? Element::has_cycles : 0;
        for (; index < size && is_outcome_header(bytes[index]); ++counts.packets) {
            const std::uint64_t offset = run.offset(index);
            const unsigned header = bytes[index];
            if (header & 1) {
                const Parser::PlainBranch branch = parser.peek_plain_branch(run, index);
                if (branch.size == 0) break;
                Cursor cursor(bytes + index + branch.size, bytes + size);
                const std::uint32_t cycles = cycle_accurate ? read_cycles(cursor, cursor.byte()) : 0;
                if (cursor.overran()) break;
                index = static_cast<std::uint32_t>(cursor.place() - bytes);
                parser.accept(branch);
                code.prefetch(branch.address);
                follower_.follow_one(workspace, code, true, offset, cycles, flags);
                follower_.go_to(branch.address, branch.isa);
                continue;
            }
            const AtomRow row = read_atoms(header, cycle_accurate);
            if (cycle_accurate) {
                Cursor cursor(bytes + index + 1, bytes + size);
                const std::uint32_t cycles = read_cycles(cursor, header);
                if (cursor.overran()) break;
                index = static_cast<std::uint32_t>(cursor.place() - bytes);
                follower_.follow_one(workspace, code, row.outcomes, offset, cycles, flags);
            } else {
                follower_.follow(workspace, code, PacketOutcomes{row.outcomes, row.count, offset}, false);
                ++index;
            }
            follower_.pop_return(workspace, offset);
        }
        return index;
    }

    static void stamp(Element& element, const Packet& packet) {
        element.offset = packet.offset;
        element.cycles = packet.cycles;
        element.flags |= packet.has(Packet::has_cycles) ? Element::has_cycles : 0;
    }

    Element& report(Workspace& workspace, ElementKind kind, const Packet& packet) const {
        Element& element = follower_.emit(workspace, {.kind = kind});
        stamp(element, packet);
        return element;
    }

    void follow(Workspace& workspace, const Packet& packet, bool taken) {
        follower_.follow_one(workspace, follower_.code(workspace), taken, packet.offset, packet.cycles,
                             cycle_accurate_ ? Element::has_cycles : 0);
    }

    void synchronise(Workspace& workspace, const Packet& packet) {
        const bool starts = !synchronised_ || packet.reason != Reason::none;
        const bool is_first = !synchronised_;
        if (starts)
            report(workspace, ElementKind::trace_on, packet).reason = std::max(packet.reason, Reason::start);
        synchronised_ = true;
        follower_.clear_return_stack();
        follower_.go_to(packet.address, packet.isa);
        if (starts && (packet.has(Packet::changes_isa) || packet.context.has_context_id)) {
            follower_.enter(workspace, packet.context, {.offset = packet.offset});
        } else if (is_first || packet.context != follower_.context()) {
            follower_.enter(workspace, packet.context, {.flags = Element::implied, .offset = packet.offset});
        } else if (starts) {
            follower_.let_memory_change(workspace);
        }
    }

    void branch(Workspace& workspace, const Packet& packet) {
        if (packet.has(Packet::has_exception)) {
            Element& exception = report(workspace, ElementKind::exception, packet);
            exception.count = static_cast<std::uint32_t>(packet.value);
            if (follower_.knows_address()) {
                exception.end = follower_.address();
                exception.flags |= Element::has_address;
            }
        } else {
            follow(workspace, packet, true);
        }
        follower_.go_to(packet.address, packet.isa);
        if (packet.has(Packet::has_context) && packet.context != follower_.context()) {
            follower_.enter(workspace, packet.context, {.flags = Element::implied, .offset = packet.offset});
        }
    }

    Follower follower_;
    bool cycle_accurate_;
    bool synchronised_ = false;
};

}  // namespace
}  // namespace braid::coresight::ptm

namespace braid::coresight {

std::unique_ptr<SourceDecoder> make_ptm_decoder(const Source& source, Depth depth) {
    return make_protocol_decoder<PacketStream<ptm::Parser>, ptm::Interpreter>(source, depth);
}

}  // namespace braid::coresight
