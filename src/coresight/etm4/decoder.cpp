#include "coresight/etm4/backlog.hpp"
#include "coresight/etm4/parser.hpp"
#include "coresight/etm4/rows.hpp"
#include "coresight/etm4/speculation.hpp"
#include "coresight/follower/follower.hpp"
#include "coresight/packet_stream.hpp"
#include "coresight/source_decoder.hpp"

namespace braid::coresight::etm4 {
namespace {

/// Turns ETMv4 and ETE packets into elements.
class Interpreter {
public:
    explicit Interpreter(const Source& source)
        : follower_(source,
                    {.waits_end_blocks = source.config.trcidr2 >> 31 && version_of(source.config) >= 0x43,
                     .return_stack = (source.config.trcconfigr & 1U << 12) != 0}),
          deepest_speculation_(source.config.trcidr8),
          is_ete_(source.config.protocol == Protocol::ete),
          is_microcontroller_(source.config.profile == Profile::microcontroller),
          counts_cycles_(source.config.trcconfigr & 1U << 4),
          transactions_speculate_(!(source.config.trcidr0 & 1U << 30)),
          defers_timestamps_(source.config.defers_timestamps),
          awaits_marker_(version_of(source.config) >= 0x51 && source.config.trcidr0 & 1U << 23) {
        if (is_ete_) follower_.report_exception_returns();
    }

    void announce(Workspace& workspace, Reason reason, std::uint64_t offset) const {
        follower_.emit(workspace, {.kind = ElementKind::no_sync, .reason = reason, .offset = offset});
    }

    /// Nearly all trace is atoms and addresses from a unit that does not speculate. Those skip `Packet`.
    [[gnu::noinline]] std::uint32_t take_in_bulk(Workspace& workspace, Parser& parser, const Run& run,
                                                 std::uint32_t index, Statistics::Counts& counts) {
        if (workspace.takes_paths && !follower_.has_return_stack())
            return take_paths(workspace, parser, run, index);
        if (!Rows::can_start_with(run.bytes[index]) || !is_immediate() || !has_context_) return index;
        Code& code = follower_.code(workspace);
        Rows rows;
        for (;;) {
            const bool is_last = run.size - index <= MarkPlaces::longest_stretch;
            const std::uint32_t size = rows.read({run.bytes + index, run.size - index}, parser.history(),
                                                 [&](std::uint64_t address) { code.prefetch_slot(address); });
            counts.packets += rows.packets();
            follow_rows(workspace, code, rows, MarkPlaces(run, index));
            index += size;
            if (is_last || size == 0 || !Rows::can_start_with(run.bytes[index])) return index;
        }
    }

    /// Follows the atoms that wait for more to fill a path.
    void settle(Workspace& workspace) {
        if (backlog_.outcomes().count != 0)
            follower_.follow_paths(workspace, follower_.code(workspace), backlog_.outcomes(), 1);
    }

    void take(Workspace& workspace, const Packet& packet) {
        settle(workspace);

        if (packet.kind == PacketKind::bad) return lose_sync(workspace, packet.reason, packet.offset);
        if (stage_ != Stage::decoding) return synchronise(workspace, packet);
        switch (packet.kind) {
            case PacketKind::alignment:
            case PacketKind::ignore:
                return;
            case PacketKind::overflow:
                overflowed_ = true;
                return lose_sync(workspace, Reason::overflow, packet.offset);
            case PacketKind::discard:
                return lose_sync(workspace, Reason::discard, packet.offset);
            case PacketKind::commit:
                return commit(workspace, packet.resolved, packet.offset);
            case PacketKind::cycle_count:
                add(workspace, packet);
                return commit(workspace, packet.resolved, packet.offset);
            case PacketKind::cancel:
            case PacketKind::mispredict:
                return cancel(workspace, packet);
            default:
                if (incomplete_ && !Speculation::is_independent(packet)) return complete(workspace, packet);
                if (!packet.has(Packet::address_follows)) return add(workspace, packet);
                incomplete_ = packet;
        }
    }

    /// At the end, nothing confirms what still waits. Independent packets stand up to the first such thing.
    Reason drain(Workspace& workspace) {
        settle(workspace);
        const bool speculating = speculation_.depth() != 0;
        bool confirmed = true;
        speculation_.drain([&](const Packet& packet, std::uint32_t elements) {
            confirmed &= elements == 0 && packet.kind != PacketKind::trace_on &&
                         packet.kind != PacketKind::exception_return;
            const bool ends_transaction = packet.kind == PacketKind::transaction_commit ||
                                          packet.kind == PacketKind::transaction_failure;
            if (confirmed && (Speculation::is_independent(packet) || (ends_transaction && !speculating))) {
                apply(workspace, packet);
            }
        });
        return overflowed_ ? Reason::overflow : Reason::none;
    }

    bool operator==(const Interpreter&) const = default;

private:
    enum class Stage : std::uint8_t { awaiting_alignment, awaiting_info, decoding };

    /// The address that an M-profile unit gives an exception that was tail-chained.
    static constexpr std::uint64_t tail_chain_address = 0xfffffffe;

    bool is_immediate() const {
        return stage_ == Stage::decoding && deepest_speculation_ == 0 && speculation_.empty() && !incomplete_;
    }

    Isa isa_of(Isa traced) const {
        return follower_.context().is_64_bit && traced != Isa::t32 ? Isa::a64 : traced;
    }

    [[gnu::noinline]] std::uint32_t take_paths(Workspace& workspace, Parser& parser, const Run& run,
                                               std::uint32_t index) {
        if (!is_immediate() || !has_context_) return index;
        Code& code = follower_.code(workspace);
        const Isa wide_isa = isa_of(Isa::a32);
        return backlog_.read(
            run, index, parser.history(),
            [&](PacketOutcomes& outcomes, std::size_t least) {
                follower_.follow_paths(workspace, code, outcomes, least);
            },
            [&](std::uint64_t address) {
                go_to(address & ~std::uint64_t{1}, address & 1 ? Isa::t32 : wide_isa);
            });
    }

    [[gnu::noinline]] void follow_rows(Workspace& workspace, Code& code, const Rows& rows,
                                       MarkPlaces places) {
        // Where code has no image, looking for cached blocks is a waste.
        bool has_code = true;
        for (const Row* row = rows.begin(); row != rows.end(); ++row) {
            if (has_code && follower_.knows_address() && !follower_.has_return_stack()) {
                row = follow_cached(workspace, code, rows, places, row);
                if (row == rows.end()) break;
            }
            follower_.follow(workspace, code, rows.outcomes(*row, places), row->has_address);
            has_code = follower_.knows_address();
            if (row->has_address) go_to(row->target(), row->isa(isa_of(Isa::a32)));
        }
    }

    /// Follows rows while their blocks are found and linked already, and returns the first that it leaves.
    /// The follower is told only at the end.
    [[gnu::noinline]] const Row* follow_cached(Workspace& workspace, const Code& code, const Rows& rows,
                                               MarkPlaces places, const Row* const first) {
        Block* start = code.cached_block_at(follower_.address(), follower_.isa());
        if (start == nullptr) return first;
        const Isa wide_isa = isa_of(Isa::a32);
        const Row* row = first;
        for (; row != rows.end() && row->has_address; ++row) {
            MarkedOutcomes outcomes = rows.outcomes(*row, places);
            Block* const target = code.cached_block_at(row->target(), row->isa(wide_isa));
            if (target == nullptr || outcomes.left() == 0) break;
            Element* last = workspace.elements.reserve();
            follower_.follow_links(start, outcomes, last);
            if (outcomes.left() != 0 || !Follower::leaves_quietly(*start)) break;
            workspace.elements.extend_to(last + 1);
            start = target;
        }
        if (row != first) go_to(row[-1].target(), row[-1].isa(wide_isa));
        return row;
    }

    void synchronise(Workspace& workspace, const Packet& packet) {
        if (packet.kind == PacketKind::alignment) stage_ = Stage::awaiting_info;
        // ETE may report an event before its first trace info.
        if (packet.kind == PacketKind::event && is_ete_ && stage_ == Stage::awaiting_info)
            report(workspace, packet);
        if (packet.kind != PacketKind::trace_info || stage_ != Stage::awaiting_info) return;
        stage_ = Stage::decoding;
        // Elements from before the trace info are still to be resolved, though they cannot be followed.
        const std::uint32_t unseen = std::min(packet.resolved, deepest_speculation_);
        if (unseen != 0) speculation_.add({.count = unseen, .kind = PacketKind::ignore}, unseen);
        Packet first = packet;
        first.reason = Reason::start;
        add(workspace, first);
    }

    void lose_sync(Workspace& workspace, Reason reason, std::uint64_t offset) {
        speculation_.drain([&](const Packet& packet, std::uint32_t) {
            if (Speculation::is_independent(packet)) apply(workspace, packet);
        });
        stage_ = Stage::awaiting_alignment;
        incomplete_.reset();
        has_context_ = false;
        follower_.lose_track();
        announce(workspace, reason, offset);
    }

    /// Joins an exception or Q packet to its address, and to any context that comes with that.
    void complete(Workspace& workspace, const Packet& packet) {
        if (packet.kind != PacketKind::address && packet.kind != PacketKind::context) {
            return lose_sync(workspace, Reason::bad_packet, packet.offset);
        }
        incomplete_->flags |= packet.flags;
        if (packet.has(Packet::has_context)) incomplete_->context = packet.context;
        if (packet.kind == PacketKind::context) return;
        incomplete_->address = packet.address;
        incomplete_->isa = packet.isa;
        add(workspace, *std::exchange(incomplete_, std::nullopt));
    }

    std::uint32_t p0_elements(const Packet& packet) const {
        switch (packet.kind) {
            case PacketKind::atoms:
                return packet.count;
            case PacketKind::exception:
            case PacketKind::q:
            case PacketKind::source_address:
                return 1;
            case PacketKind::exception_return:
            case PacketKind::function_return:
                return is_microcontroller_;
            case PacketKind::transaction_start:
                return transactions_speculate_;
            default:
                return 0;
        }
    }

    void add(Workspace& workspace, const Packet& packet) {
        const std::uint32_t elements = p0_elements(packet);
        const bool is_bare_address = packet.kind == PacketKind::address && !packet.has(Packet::has_context);
        const bool stands_alone = Speculation::is_independent(packet) && !defers_timestamps_;
        const bool is_settled = elements != 0 ? deepest_speculation_ == 0 : is_bare_address || stands_alone;
        if (is_settled && speculation_.empty()) return apply(workspace, packet);
        speculation_.add(packet, elements);
        if (speculation_.depth() > deepest_speculation_) {
            commit(workspace, speculation_.depth() - deepest_speculation_, packet.offset);
        } else if (speculation_.size() > Speculation::longest_wait) {
            // What may yet be cancelled must not pass for execution.
            if (speculation_.depth() != 0)
                return lose_sync(workspace, Reason::bad_speculation, packet.offset);
            speculation_.drain([&](const Packet& waiting, std::uint32_t) { apply(workspace, waiting); });
        }
    }

    void commit(Workspace& workspace, std::uint64_t count, std::uint64_t offset) {
        // Some units that never speculate still count commits in their cycle count packets.
        if (deepest_speculation_ == 0) count = std::min(count, speculation_.depth());
        const bool is_sound = count <= speculation_.depth();
        speculation_.commit(std::min(count, speculation_.depth()),
                            [&](const Packet& packet) { apply(workspace, packet); });
        if (!is_sound) lose_sync(workspace, Reason::bad_speculation, offset);
    }

    void cancel(Workspace& workspace, const Packet& packet) {
        if (packet.count != 0) {
            add(workspace, {.offset = packet.offset,
                            .value = packet.value,
                            .count = packet.count,
                            .kind = PacketKind::atoms});
        }
        if (packet.resolved <= speculation_.depth()) {
            speculation_.cancel(packet.resolved);
            if (packet.kind == PacketKind::cancel || speculation_.mispredict()) return;
        }
        lose_sync(workspace, Reason::bad_speculation, packet.offset);
    }

    /// Acts on a packet that is no longer speculative.
    void apply(Workspace& workspace, const Packet& packet) {
        switch (packet.kind) {
            case PacketKind::atoms:
                if (!has_context_) return;
                return follower_.follow(workspace, follower_.code(workspace),
                                        PacketOutcomes{packet.value, packet.count, packet.offset}, false);
            case PacketKind::address:
                apply_context(workspace, packet);
                return go_to(packet);
            case PacketKind::context:
                return apply_context(workspace, packet);
            case PacketKind::source_address:
                if (!has_context_) return;
                follower_.pop_return(workspace, packet.offset);
                // The encoding need not match the instruction set, so it is only a last resort.
                if (!follower_.knows_address()) follower_.set_isa(isa_of(packet.isa));
                return follower_.run_through(workspace, packet.address, packet.offset);
            case PacketKind::q:
                if (has_context_) {
                    follower_.pop_return(workspace, packet.offset);
                    follower_.run_untraced(workspace, packet.count, packet.address, packet.offset);
                }
                apply_context(workspace, packet);
                return go_to(packet);
            case PacketKind::exception:
                return apply_exception(workspace, packet);
            case PacketKind::trace_info:
                follower_.clear_return_stack();
                follower_.suspend_return_stack(true);
                if (packet.reason != Reason::start || !(packet.value & 0x40)) return;
                follower_.emit(workspace, {.kind = ElementKind::transaction_active, .offset = packet.offset});
                return;
            case PacketKind::trace_on:
                follower_.clear_return_stack();
                follower_.emit(workspace, {.kind = ElementKind::trace_on,
                                           .reason = std::exchange(overflowed_, false) ? Reason::overflow
                                                                                       : Reason::start,
                                           .offset = packet.offset});
                return;
            default:
                return report(workspace, packet);
        }
    }

    void go_to(const Packet& packet) { go_to(packet.address, isa_of(packet.isa)); }

    void go_to(std::uint64_t address, Isa isa) {
        follower_.go_to(address, isa);
        follower_.suspend_return_stack(false);
    }

    void apply_context(Workspace& workspace, const Packet& packet) {
        if (!packet.has(Packet::has_context)) return;
        // Without an address, a direct branch may have changed between A32 and T32 since the last one.
        const bool keeps_isa = packet.kind == PacketKind::context && follower_.isa() < Isa::a64;
        follower_.set_isa(packet.context.is_64_bit ? Isa::a64 : keeps_isa ? follower_.isa() : packet.isa);
        follower_.enter(workspace, packet.context, {.offset = packet.offset});
        has_context_ = true;
    }

    void apply_exception(Workspace& workspace, const Packet& packet) {
        Element exception = {.count = static_cast<std::uint32_t>(packet.value),
                             .kind = ElementKind::exception,
                             .offset = packet.offset};
        apply_context(workspace, packet);
        if (packet.has(Packet::at_branch_target)) {
            go_to(packet);
            exception.flags = Element::at_branch_target;
        }
        const std::uint64_t address =
            follower_.context().is_64_bit ? packet.address : packet.address & 0xffffffff;
        if (packet.has(Packet::has_address) && !(is_microcontroller_ && address == tail_chain_address)) {
            follower_.pop_return(workspace, packet.offset);
            if (has_context_) follower_.run_to(workspace, address, packet.offset);
            exception.end = has_context_ ? address : packet.address;
            exception.flags |= Element::has_address;
        }
        follower_.emit(workspace, exception);
    }

    /// The packets that stand for one element each, and leave the flow alone.
    void report(Workspace& workspace, const Packet& packet) {
        Element element = {.offset = packet.offset};
        switch (packet.kind) {
            case PacketKind::timestamp:
                // Where there are markers, a timestamp before the first belongs to an unknown place.
                if (awaits_marker_) return;
                element.kind = ElementKind::timestamp;
                element.start = element.end = packet.timestamp;
                element.cycles = packet.cycles;
                element.flags = counts_cycles_ || packet.has(Packet::has_cycles) ? Element::has_cycles : 0;
                break;
            case PacketKind::timestamp_marker:
                awaits_marker_ = false;
                element.kind = ElementKind::timestamp_marker;
                break;
            case PacketKind::cycle_count:
                element.kind = ElementKind::cycle_count;
                element.cycles = packet.cycles;
                element.flags = Element::has_cycles;
                break;
            case PacketKind::event:
                element.kind = ElementKind::event;
                element.count = static_cast<std::uint32_t>(packet.value);
                break;
            case PacketKind::instrumentation:
                element.kind = ElementKind::instrumentation;
                element.start = packet.value;
                element.count = packet.count;
                break;
            case PacketKind::exception_return:
                element.kind = ElementKind::exception_return;
                break;
            case PacketKind::transaction_start:
                element.kind = ElementKind::transaction_start;
                break;
            case PacketKind::transaction_commit:
                element.kind = ElementKind::transaction_commit;
                break;
            case PacketKind::transaction_failure:
                element.kind = ElementKind::transaction_failure;
                break;
            default:
                return;
        }
        follower_.emit(workspace, element);
    }

    Follower follower_;
    Backlog backlog_;
    Speculation speculation_;

    std::optional<Packet> incomplete_;
    std::uint32_t deepest_speculation_;
    bool is_ete_;
    bool is_microcontroller_;
    bool counts_cycles_;
    bool transactions_speculate_;
    bool defers_timestamps_;
    bool awaits_marker_;
    Stage stage_ = Stage::awaiting_alignment;
    bool has_context_ = false;
    bool overflowed_ = false;
};

}  // namespace
}  // namespace braid::coresight::etm4

namespace braid::coresight {

std::unique_ptr<SourceDecoder> make_etm4_decoder(const Source& source, Depth depth) {
    return make_protocol_decoder<PacketStream<etm4::Parser>, etm4::Interpreter>(source, depth);
}

}  // namespace braid::coresight
