// Which thread each source of a slice is running, and with which mappings.

#include <algorithm>
#include <utility>

#include "base/sort_stably.hpp"
#include "execution/etm_slice.hpp"
#include "execution/user_runs.hpp"

namespace braid::execution {
namespace {

std::optional<std::int32_t> id_in(const coresight::Context& context, const EtmUnit& unit) {
    if (has_threads_in_vmid(unit.source.config) && context.has_vmid)
        return static_cast<std::int32_t>(context.vmid);
    return context.has_context_id ? std::optional(static_cast<std::int32_t>(context.context_id))
                                  : std::nullopt;
}

}  // namespace

/// Only asked for where the moment matters, since it takes a pass over the packets. A mark goes at the
/// context before its evidence, because what a thread sees only changes while it is in the kernel.
std::vector<SliceDecoder::Mark> SliceDecoder::find_marks() {
    using coresight::PacketKind;
    std::vector<Mark> marks;
    std::vector<CodeMap::Landmark> landmarks;
    if (const auto lock = code_map_.lock(); has_remaps_)
        landmarks = code_map_.landmarks_between(slice_.begin, slice_.end);
    const EtmCapture& capture = trace_.capture_;
    std::array<std::uint64_t, coresight::source_limit> contexts{};
    std::array<bool, coresight::source_limit> is_dated{};
    std::array<Time, coresight::source_limit> dates{};
    const bool is_fitted = capture.has_times && !capture.convert;
    UserRuns runs(capture.sinks[slice_.sink]);
    trace_.list_packets(slice_, [&](const coresight::Packet& packet) {
        if (is_fitted) runs.see(packet);
        if (is_fitted && packet.kind == PacketKind::timestamp)
            runs.stamp(packet.source, trace_.time_of(packet.timestamp));
        if (packet.has(coresight::Packet::has_context) || packet.kind == PacketKind::instruction_sync) {
            contexts[packet.source] = packet.offset;
            is_dated[packet.source] = false;
        }
        if (packet.kind == PacketKind::timestamp && capture.has_times &&
            !std::exchange(is_dated[packet.source], true)) {
            dates[packet.source] = trace_.time_of(packet.timestamp);
            marks.push_back({contexts[packet.source], dates[packet.source], packet.source});
        }
        if (packet.kind != PacketKind::address && packet.kind != PacketKind::instruction_sync) return true;
        const auto reached = std::ranges::find(landmarks, packet.address, &CodeMap::Landmark::address);
        if (reached == landmarks.end()) return true;
        // A file that was mapped just before the slice may be entered where its successor will be.
        constexpr Time doubt = 50'000;
        if (is_dated[packet.source] && (capture.convert || trace_.line_.is_never_early) &&
            reached->moment - doubt > dates[packet.source])
            return true;
        marks.push_back({contexts[packet.source], reached->moment});
        landmarks.erase(reached);
        return true;
    });
    for (Mark& mark : marks) {
        if (is_fitted && mark.source) mark.moment += runs.shift_at(mark.moment, code_map_.history());
    }
    sort_stably(marks, &Mark::offset);
    return marks;
}

/// The first slices are read several times: for the start, for the outlook, and for good.
std::shared_ptr<const std::vector<SliceDecoder::Mark>> SliceDecoder::recall_marks() {
    constexpr std::size_t most_kept = 16;
    if (const auto lock = code_map_.lock(); trace_.marks_.contains(&slice_)) return trace_.marks_[&slice_];
    auto marks = std::make_shared<const std::vector<Mark>>(find_marks());
    if (const auto lock = code_map_.lock(); trace_.marks_.size() < most_kept) trace_.marks_[&slice_] = marks;
    return marks;
}

void SliceDecoder::pass_marks(std::uint64_t offset) {
    if (!marks_) marks_ = recall_marks();
    for (; next_mark_ < marks_->size() && (*marks_)[next_mark_].offset <= offset; ++next_mark_) {
        const Mark& mark = (*marks_)[next_mark_];
        Time& moment = mark.source ? sources_[*mark.source].moment : moment_;
        moment = std::max(moment, mark.moment);
    }
}

const Thread* SliceDecoder::find_by_context(const coresight::Context& context, const EtmUnit& unit,
                                            Time moment) {
    const std::int32_t id = id_in(context, unit).value_or(0);
    const Thread* thread = id > 0 ? code_map_.history().find_thread(id, moment) : nullptr;
    // A 32-bit kernel keeps the address space's number in the low byte.
    if (!thread && !context.is_64_bit && id >> 8 > 0)
        thread = code_map_.history().find_thread(id >> 8, moment);
    return thread;
}

/// It looks at the start of the trace, since slices are decoded in any order.
bool SliceDecoder::has_known_ids() {
    if (has_met_known_id_ || trace_.has_known_ids_) return has_met_known_id_ || *trace_.has_known_ids_;
    bool is_known = false;
    std::uint64_t left = 4 << 20;
    for (const EtmSlice& slice : trace_.capture_.slices) {
        const std::uint64_t size = std::min({slice.size(), left, std::uint64_t{64} << 10});
        if (is_known || left == 0) break;
        left -= size;
        const auto look = [&](const coresight::Packet& packet) {
            for (const EtmUnit& unit : trace_.capture_.sinks[slice.sink].units) {
                is_known |= unit.source.id.value_or(packet.source) == packet.source &&
                            find_by_context(packet.context, unit, slice.end);
            }
            return !is_known;
        };
        trace_.list_packets(slice, look, 0, size);
    }
    return trace_.has_known_ids_.emplace(is_known);
}

const Thread* SliceDecoder::thread_by_context(const Source& source, Time moment) {
    // A kernel that does not put thread IDs there leaves 0, which is also the idle thread's.
    if (id_in(source.context, *source.unit) == 0 && source.context.exception_level != 0 && has_known_ids())
        return &code_map_.history().stand_in(0, "swapper/" + std::to_string(source.unit->cpu));
    const Thread* thread = find_by_context(source.context, *source.unit, moment);
    has_met_known_id_ |= thread != nullptr;
    return thread;
}

/// Without context IDs, or with ones from outside the PID namespace that the records are from.
const Thread& SliceDecoder::thread_by_records(Source& source, std::uint64_t offset) {
    const std::int32_t cpu = source.unit->cpu;
    const EtmCapture& capture = trace_.capture_;
    const Thread* thread = nullptr;
    if (trace_.clock_ == EtmTrace::Clock::timestamps && capture.has_times &&
        code_map_.history().switches_between(slice_.begin, slice_.end)) {
        pass_marks(offset);
        if (source.moment != timeline::no_time) thread = code_map_.history().running_on(cpu, source.moment);
    }
    if (!thread && slice_.cpu != timeline::no_id && slice_.cpu != cpu)
        thread = code_map_.history().running_on(cpu, slice_.end);
    if (!thread) thread = code_map_.history().find_thread(slice_.tid, slice_.end);
    if (!thread) thread = code_map_.history().running_on(cpu, slice_.end);
    return code_map_.history().or_stand_in(thread, cpu);
}

void SliceDecoder::choose_owner(Source& source, std::uint64_t offset) {
    const std::uint8_t id = source.id;
    const EtmUnit& unit = *source.unit;
    const coresight::Context& context = source.context;
    // It may take a pass over the packets, which must not hold up the other decoders.
    if (!unit.source.memory && source.has_context && has_remaps_) pass_marks(offset);
    const auto lock = code_map_.lock();
    Owner owner;
    if (unit.source.memory) {
        const auto tid =
            static_cast<std::int32_t>(context.has_context_id ? context.context_id & INT32_MAX : 0);
        const Thread& thread = tid != 0 ? code_map_.history().meet(timeline::no_time, timeline::no_id, tid)
                                        : code_map_.history().stand_in(id, unit.name);
        owner = {&thread, &code_map_.with_dumps(thread, *unit.source.memory, context),
                 unit.source.id ? unit.cpu : id};
    } else if (!source.has_context) {
        // No code is followed before a context.
        const Thread* last = code_map_.history().find_thread(slice_.tid, slice_.end);
        owner = code_map_.owner(last ? *last : code_map_.history().stand_in(timeline::no_id, ""), unit.cpu,
                                slice_.end);
    } else {
        // A fitted time tells threads apart, but a mapping can take effect within its error.
        const Time dated = trace_.capture_.convert ? source.moment : timeline::no_time;
        const Time moment = has_remaps_ ? std::max(moment_, dated) : slice_.end;
        const Thread* thread = thread_by_context(source, slice_.end);
        owner = code_map_.owner(thread ? *thread : thread_by_records(source, offset), unit.cpu, moment);
        engine_->show({id, context.context_id, context.vmid}, owner, slice_.begin);
    }
    if (source.has_run && owner.thread != source.owner.thread) add(source, {.kind = Step::Kind::pause});
    source.owner = owner;
}

}  // namespace braid::execution
