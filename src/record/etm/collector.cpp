#include "record/etm/collector.hpp"

#include <algorithm>
#include <utility>

#include "base/append_bytes.hpp"
#include "recording/system.hpp"

namespace braid::record {
namespace {

/// perf drops the branches that it has decoded but not passed on when an AUX record's bytes run out, so each
/// ends with a frame of trace ID 0, which means nothing.
constexpr char empty_frame[16] = {1};
constexpr std::uint64_t format_flags = 0xFF00;

}  // namespace

void TraceLosses::add(const TraceLosses& other) {
    gaps += other.gaps;
    gapped_time += other.gapped_time;
    refusals += other.refusals;
    flushes += other.flushes;
    flush_time += other.flush_time;
    records += other.records;
    unsaved_bytes += other.unsaved_bytes;
}

Collector::Collector(const EtmPlan& plan, const std::vector<pid_t>& threads, bool overwrites)
    : overwrites_(overwrites),
      has_timestamps_(plan.pmu.get(plan.attributes, "timestamp") != 0),
      buffers_(open_buffers(plan, threads, overwrites)) {
    scratch_.reserve(512 << 10);
}

void Collector::set_tracing(bool enabled) {
    for (TraceBuffer& buffer : buffers_) {
        buffer.set_tracing(enabled);
    }
}

void Collector::stop_tracing() {
    is_tracing_ = false;
    set_tracing(false);
}

/// A sink that stayed stopped under a thread hands over its last load again. The reader leaves that out.
bool Collector::is_repeat(TraceBuffer& buffer, const AuxRecord& aux) {
    // Loads without timestamps can be alike, such as the few bytes with which the keeper synchronises.
    if (aux.size <= (buffer.keeper_identifier ? 64 : 0) || !has_timestamps_) return false;
    sample_.clear();
    buffer.copy(aux.offset, aux.offset + std::min<std::uint64_t>(aux.size, 256), sample_);
    const std::size_t fingerprint = std::hash<std::string>()(sample_) + static_cast<std::size_t>(aux.size);
    const bool is_known = std::ranges::count(buffers_, fingerprint, &TraceBuffer::last_fingerprint) != 0;
    buffer.last_fingerprint = fingerprint;
    return is_known;
}

bool Collector::take_announcement(TraceBuffer& buffer, AuxRecord aux) {
    buffer.is_running = false;
    aux.offset = buffer.widen(aux.offset);
    // perf 6.1 matches the record to a thread's buffer only if it names no processor either.
    if (buffer.processor < 0) aux.origin.processor = UINT64_MAX;
    if (aux.origin.identifier == buffer.keeper_identifier) {
        aux.origin = {UINT32_MAX, UINT32_MAX, aux.origin.time, aux.origin.processor,
                      buffer.trace_identifiers.front()};
        // The sink overflowed, but only the keeper was turned off for that.
        if (aux.flags & PERF_AUX_FLAG_TRUNCATED) aux.flags ^= PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL;
    }
    const std::uint64_t since = std::exchange(filling_since_, std::max(filling_since_, aux.origin.time));

    // Each of these three flags means that trace was lost, but the kernel turns the event off only for the
    // first.
    if (aux.flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION)) {
        ++harvest_.losses.gaps;
        if (since != 0 && since < aux.origin.time) harvest_.losses.gapped_time += aux.origin.time - since;
    }
    harvest_.losses.refusals +=
        aux.size == 0 && (aux.flags & PERF_AUX_FLAG_TRUNCATED) && buffer.head() == buffer.tail();
    harvest_.losses.gaps += !overwrites_ && is_repeat(buffer, aux);
    const std::uint64_t end = aux.offset + aux.size;
    aux.offset += sizeof empty_frame * (buffer.frames_added + buffer.unpadded_ends.size());
    if (aux.size != 0 && !overwrites_ && (aux.flags & format_flags) == 0) {
        buffer.unpadded_ends.push_back(end);
        aux.size += sizeof empty_frame;
    }
    append_raw(harvest_.records, aux);
    return (aux.flags & PERF_AUX_FLAG_TRUNCATED) != 0;
}

bool Collector::take_records(TraceBuffer& buffer) {
    scratch_.clear();
    buffer.take_records(scratch_);
    buffer.head();
    bool has_stopped = false;
    std::string_view rest = scratch_;
    for (RecordView record; !(record = take_record(rest)).bytes.empty();) {
        RecordOrigin origin = record.origin();
        harvest_.latest_time = latest_time_ = std::max(latest_time_, origin.time);
        if (record.type() == PERF_RECORD_AUX) {
            has_stopped |= take_announcement(buffer, record.at<AuxRecord>(0));
            continue;
        }
        // The file does not list the keeper's event, which may be the one to announce the unit's trace ID.
        if (origin.identifier == buffer.keeper_identifier) {
            if (record.type() == PERF_RECORD_ITRACE_START) continue;
            origin.identifier = buffer.trace_identifiers.front();
        }
        harvest_.records += record.bytes.substr(0, record.bytes.size() - sizeof origin);
        append_raw(harvest_.records, origin);
        switches_ += record.type() == PERF_RECORD_SWITCH || record.type() == PERF_RECORD_SWITCH_CPU_WIDE;
        if (record.type() == PERF_RECORD_ITRACE_START) {
            buffer.is_running = true;
            buffer.last_thread = static_cast<pid_t>(origin.thread);
            if (filling_since_ == 0) filling_since_ = origin.time;
        } else if (record.type() == PERF_RECORD_MMAP2) {
            (harvest_.mapped_paths += record.mapped_path()) += '\0';
        } else if (record.type() == PERF_RECORD_LOST) {
            // perf skips trace whose AUX record was lost, and that record may have told of a stop.
            harvest_.losses.records += record.at<std::uint64_t>(16);
            has_stopped = true;
            append_gap(buffer);
        }
    }
    return has_stopped;
}

AuxRecord Collector::gap_record(const TraceBuffer& buffer, std::uint64_t position, std::uint64_t time) const {
    AuxRecord gap{
        .offset = position,
        .flags = std::uint64_t(PERF_AUX_FLAG_TRUNCATED | (overwrites_ ? PERF_AUX_FLAG_OVERWRITE : 0)),
        .origin = {.process = static_cast<std::uint32_t>(buffer.thread),
                   .thread = static_cast<std::uint32_t>(buffer.thread),
                   .time = time,
                   .identifier = buffer.trace_identifiers.front()}};
    // In perf's layout, the processor is the first half of that word.
    std::memcpy(&gap.origin.processor, &buffer.processor, sizeof buffer.processor);
    return gap;
}

std::string Collector::gap_records(std::uint64_t time) const {
    std::string records;
    for (const TraceBuffer& buffer : buffers_) {
        append_raw(records, gap_record(buffer, 0, time));
    }
    return records;
}

void Collector::append_gap(TraceBuffer& buffer) {
    append_raw(harvest_.records,
               gap_record(buffer, overwrites_ ? buffer.head() : buffer.tail(), latest_time_));
    ++harvest_.losses.gaps;
}

void Collector::mark_gap() {
    append_gap(buffers_.front());
}

void Collector::append_pause(TraceBuffer& buffer) {
    const AuxRecord pause = gap_record(buffer, buffer.head(), latest_time_);
    // A pause is marked only once until more trace arrives. Otherwise a flight recorder's history would grow
    // while nothing is traced.
    if (std::exchange(buffer.paused_at, buffer.head()) != pause.offset || !overwrites_)
        append_raw(harvest_.records, pause);
    buffer.is_running = false;
}

void Collector::append_trace(std::size_t index, std::uint64_t begin, std::uint64_t end, std::string& out) {
    if (begin == end) return;
    TraceBuffer& buffer = buffers_[index];
    std::vector<std::uint64_t>& ends = buffer.unpadded_ends;
    const auto first = std::ranges::upper_bound(ends, begin);
    const auto last = std::ranges::upper_bound(ends, end);
    const std::uint64_t size = end - begin + sizeof empty_frame * (last - first);
    append_raw(out, TraceDataRecord{
                        .size = (size + 7) / 8 * 8,
                        .offset = begin + sizeof empty_frame * (buffer.frames_added + (first - ends.begin())),
                        .reference = ++pieces_,
                        .index = static_cast<std::uint32_t>(index),
                        .thread = buffer.thread,
                        .processor = buffer.processor});
    for (const std::uint64_t next : std::ranges::subrange(first, last)) {
        buffer.copy(std::exchange(begin, next), next, out);
        out.append(empty_frame, sizeof empty_frame);
    }
    buffer.copy(begin, end, out);
    pad_to_words(out);
    buffer.frames_added += last - ends.begin();
    ends.erase(ends.begin(), last);
}

void Collector::collect(bool saves_trace) {
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
        TraceBuffer& buffer = buffers_[index];
        // The kernel announces trace before it moves the head.
        const std::uint64_t head = buffer.head();
        bool has_stopped = take_records(buffer);
        if (const std::uint64_t tail = buffer.tail(); !overwrites_ && head != tail) {
            const std::uint64_t begin = std::max(tail, head - std::min<std::uint64_t>(head, buffer.size()));
            if (saves_trace) append_trace(index, begin, head, harvest_.records);
            (saves_trace ? harvest_.trace_bytes : harvest_.losses.unsaved_bytes) += head - tail;
            buffer.release(head);
            // With no room at all, the kernel turns the event off and says nothing. The head is read again,
            // since the area may have filled during the copy.
            if (!has_stopped && buffer.head() - tail >= buffer.size() - 1) {
                has_stopped = true;
                append_gap(buffer);
            }
        }
        if (has_stopped && is_tracing_) buffer.set_tracing(true);
    }
}

/// The marks are made before tracing restarts, which puts them ahead of all later records. The trace is
/// copied afterwards, which keeps the hole short.
void Collector::flush() {
    // A shared sink is read only when its last user stops, so all stop before any starts.
    const std::uint64_t began = recording::steady_time();
    set_tracing(false);
    bool has_interrupted = false;
    for (TraceBuffer& buffer : buffers_) {
        // The sink's other users stop without a record.
        const bool was_running = buffer.is_running;
        const std::size_t before = harvest_.records.size();
        take_records(buffer);
        if (!was_running && harvest_.records.size() == before) continue;
        append_pause(buffer);
        has_interrupted = true;
    }
    set_tracing(true);
    if (!has_interrupted) return;
    ++harvest_.losses.flushes;
    harvest_.losses.flush_time += recording::steady_time() - began;
}

OldestPositions Collector::oldest_positions() {
    OldestPositions oldest;
    for (TraceBuffer& buffer : buffers_) {
        const std::uint64_t head = buffer.head();
        for (const std::uint64_t identifier : buffer.trace_identifiers) {
            oldest[identifier] = head - std::min<std::uint64_t>(head, buffer.size());
        }
    }
    return oldest;
}

Collector::Snapshot Collector::take_snapshot() {
    set_tracing(false);
    const bool was_tracing = std::exchange(is_tracing_, false);
    collect();
    const OldestPositions oldest = oldest_positions();
    Snapshot snapshot;
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
        const std::uint64_t begin = oldest.at(buffers_[index].trace_identifiers.front());
        append_trace(index, begin, buffers_[index].head(), snapshot.trace);
    }
    is_tracing_ = was_tracing;
    // The pause belongs to later snapshots. It is long enough for any processor to have run something.
    const std::size_t history_size = harvest_.records.size();
    if (is_tracing_) {
        for (TraceBuffer& buffer : buffers_) {
            append_pause(buffer);
        }
        set_tracing(true);
    }
    snapshot.history = forget_overwritten(std::string_view(harvest_.records).substr(0, history_size), oldest);
    return snapshot;
}

void Collector::prune_history() {
    if (harvest_.records.size() <= std::max<std::size_t>(2 * pruned_size_, 1 << 20)) return;
    harvest_.records = forget_overwritten(harvest_.records, oldest_positions());
    pruned_size_ = harvest_.records.size();
}

}  // namespace braid::record
