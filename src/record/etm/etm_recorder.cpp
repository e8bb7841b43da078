#include "record/etm/etm_recorder.hpp"

#include <algorithm>

#include "base/append_bytes.hpp"
#include "base/counted.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/quantity.hpp"
#include "base/read_whole.hpp"
#include "base/terminal.hpp"
#include "record/append_file.hpp"
#include "record/processes.hpp"
#include "recording/system.hpp"

namespace braid::record {

EtmRecorder::EtmRecorder(EtmPlan plan, const Options& options, const std::vector<pid_t>& processes)
    : plan_(std::move(plan)),
      overwrites_(options.snapshot),
      buffers_(
          open_buffers(plan_, options.whole_system ? std::vector{-1} : threads_of(processes), overwrites_)) {
    std::ranges::for_each(plan_.warnings, print_warning);
    const RecordOrigin origin{.identifier = buffers_.front().trace_identifiers.front()};
    if (!plan_.attributes.fields.exclude_kernel) mappings_ = kernel_mapping_records(plan_, origin);
    if (plan_.attributes.fields.enable_on_exec) return;
    // Tracking starts first, so that no mapping falls between the two.
    std::ranges::for_each(buffers_, &TraceBuffer::enable_tracking);
    for (const pid_t process : options.whole_system ? all_processes() : processes) {
        mappings_ += process_records(process, origin);
    }
}

std::vector<EtmFile::Event> EtmRecorder::events() const {
    std::vector<EtmFile::Event> events{{plan_.attributes.fields},
                                       {tracking_attributes(plan_, overwrites_).fields}};
    for (const TraceBuffer& buffer : buffers_) {
        std::ranges::copy(buffer.trace_identifiers, std::back_inserter(events[0].identifiers));
        std::ranges::copy(buffer.tracking_identifiers, std::back_inserter(events[1].identifiers));
    }
    return events;
}

std::string EtmRecorder::first_records() const {
    return time_conversion_record(buffers_.front().control()) + trace_info_record(plan_, overwrites_) +
           mappings_;
}

void EtmRecorder::start(const std::string& folder) {
    folder_ = folder;
    binaries_.emplace(folder, plan_.bundle);
    if (!plan_.attributes.fields.exclude_kernel)
        binaries_->add_kernel(read_whole(plan_.system->root() + "/sys/kernel/notes"), plan_.kernel_symbols);
    if (const std::string modules = keep_module_symbols(plan_.kernel_symbols); !modules.empty())
        write_private_file(folder + "/etm-modules.txt", modules);
    for (const RecordView& record : split_records(mappings_)) {
        binaries_->add(record.mapped_path());
    }
    if (!overwrites_) file_.emplace(folder, events(), first_records());
    sample_clock();
    flushed_at_ = sampled_at_;
    if (!plan_.attributes.fields.enable_on_exec) set_tracing(true);
}

void EtmRecorder::set_tracing(bool enabled) {
    for (TraceBuffer& buffer : buffers_) {
        buffer.set_tracing(enabled);
    }
}

void EtmRecorder::sample_clock() {
    sampled_at_ = recording::steady_time();
    const std::optional<PerfClock::Sample> sample = clock_.sample();
    if (!sample) return;
    append_private_file(folder_ + "/etm-clock.tsv", std::to_string(sample->time) + "\t" +
                                                        std::to_string(sample->monotonic_raw) + "\t" +
                                                        std::to_string(sample->uncertainty) + "\n");
}

bool EtmRecorder::take_records(TraceBuffer& buffer, std::string& out) {
    scratch_.clear();
    buffer.take_records(scratch_);
    buffer.head();
    bool has_stopped = false;
    for (const RecordView& record : split_records(scratch_)) {
        latest_time_ = std::max(latest_time_, record.origin().time);
        if (record.type() == PERF_RECORD_ITRACE_START) buffer.is_running = true;
        if (record.type() == PERF_RECORD_AUX) {
            buffer.is_running = false;
            auto aux = record.at<AuxRecord>(0);
            aux.offset = buffer.widen(aux.offset);
            // perf 6.1 matches the record to a thread's buffer only if it names no processor either.
            if (buffer.processor < 0) aux.origin.processor = UINT64_MAX;
            // Each of these three flags means that trace was lost, but the kernel turns the event off only
            // for the first.
            has_stopped = has_stopped || (aux.flags & PERF_AUX_FLAG_TRUNCATED) != 0;
            gaps_ += (aux.flags &
                      (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION)) != 0;
            append_raw(out, aux);
            continue;
        }
        out += record.bytes;
        if (record.type() == PERF_RECORD_MMAP2) binaries_->add(record.mapped_path());
        if (record.type() != PERF_RECORD_LOST) continue;
        // perf skips trace whose AUX record was lost, and that record may have told of a stop.
        lost_records_ += record.at<std::uint64_t>(16);
        has_stopped = true;
        append_gap(buffer, out);
    }
    return has_stopped;
}

AuxRecord EtmRecorder::gap_record(TraceBuffer& buffer) const {
    AuxRecord gap{
        .offset = overwrites_ ? buffer.head() : buffer.tail(),
        .flags = std::uint64_t(PERF_AUX_FLAG_TRUNCATED | (overwrites_ ? PERF_AUX_FLAG_OVERWRITE : 0)),
        .origin = {.process = static_cast<std::uint32_t>(buffer.thread),
                   .thread = static_cast<std::uint32_t>(buffer.thread),
                   .time = latest_time_,
                   .identifier = buffer.trace_identifiers.front()}};
    // In perf's layout, the processor is the first half of that word.
    std::memcpy(&gap.origin.processor, &buffer.processor, sizeof buffer.processor);
    return gap;
}

void EtmRecorder::append_gap(TraceBuffer& buffer, std::string& out) {
    append_raw(out, gap_record(buffer));
    ++gaps_;
}

void EtmRecorder::append_pause(TraceBuffer& buffer, std::string& out) {
    AuxRecord pause = gap_record(buffer);
    pause.offset = buffer.head();
    // A pause is marked only once until more trace arrives. Otherwise a flight recorder's history would grow
    // while nothing is traced.
    if (std::exchange(buffer.paused_at, buffer.head()) != pause.offset || !overwrites_)
        append_raw(out, pause);
    buffer.is_running = false;
}

void EtmRecorder::append_trace(std::size_t index, std::uint64_t begin, std::uint64_t end, std::string& out) {
    if (begin == end) return;
    const TraceBuffer& buffer = buffers_[index];
    append_raw(out, TraceDataRecord{.size = (end - begin + 7) / 8 * 8,
                                    .offset = begin,
                                    .reference = ++pieces_,
                                    .index = static_cast<std::uint32_t>(index),
                                    .thread = buffer.thread,
                                    .processor = buffer.processor});
    buffer.copy(begin, end, out);
    pad_to_words(out);
}

void EtmRecorder::drain_buffers() {
    std::uint64_t bytes = 0;
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
        TraceBuffer& buffer = buffers_[index];
        if (owes_gaps_) append_gap(buffer, records_);
        bool has_stopped = take_records(buffer, records_);
        if (!overwrites_) {
            const std::uint64_t tail = buffer.tail();
            const std::uint64_t head = buffer.head();
            append_trace(index, std::max(tail, head - std::min<std::uint64_t>(head, buffer.size())), head,
                         records_);
            bytes += head - tail;
            buffer.release(head);
            // With no room at all, the kernel turns the event off and says nothing. The head is read again,
            // since the area may have filled during the copy.
            if (!has_stopped && buffer.head() - tail >= buffer.size() - 1) {
                has_stopped = true;
                append_gap(buffer, records_);
            }
        }
        if (has_stopped && is_tracing_) buffer.set_tracing(true);
    }
    if (overwrites_ || records_.empty()) return;
    const bool is_written = file_->append(records_);
    if (!is_written && !write_error_) write_error_ = errno;
    if (!is_written && owes_gaps_) gaps_ -= buffers_.size();
    owes_gaps_ = !is_written;
    bytes_ += is_written ? bytes : 0;
    records_.clear();
}

/// The program runs on meanwhile, so the hole is marked. The marks are made before tracing restarts, which
/// puts them ahead of all later records; the trace is copied afterwards, which keeps the hole short.
void EtmRecorder::flush() {
    // A shared sink is read only when its last user stops, so all stop before any starts.
    set_tracing(false);
    bool has_interrupted = false;
    for (TraceBuffer& buffer : buffers_) {
        // The sink's other users stop without a record.
        const bool was_running = buffer.is_running;
        const std::size_t before = records_.size();
        take_records(buffer, records_);
        if (!was_running && records_.size() == before) continue;
        append_pause(buffer, records_);
        has_interrupted = true;
    }
    set_tracing(true);
    flushes_ += has_interrupted;
    drain_buffers();
}

OldestPositions EtmRecorder::oldest_positions() {
    OldestPositions oldest;
    for (TraceBuffer& buffer : buffers_) {
        const std::uint64_t head = buffer.head();
        for (const std::uint64_t identifier : buffer.trace_identifiers) {
            oldest[identifier] = head - std::min<std::uint64_t>(head, buffer.size());
        }
    }
    return oldest;
}

void EtmRecorder::drain() {
    const std::uint64_t now = recording::steady_time();
    drain_buffers();
    if (is_tracing_ && plan_.flush_period &&
        now - flushed_at_ >= static_cast<std::uint64_t>(plan_.flush_period)) {
        flushed_at_ = now;
        flush();
    }
    if (now - std::min(now, sampled_at_) >= 1000 * recording::millisecond) sample_clock();
    if (overwrites_ && records_.size() > std::max<std::size_t>(2 * pruned_size_, 1 << 20)) {
        records_ = forget_overwritten(records_, oldest_positions());
        pruned_size_ = records_.size();
    }
}

void EtmRecorder::write_snapshot() {
    set_tracing(false);
    const bool was_tracing = std::exchange(is_tracing_, false);
    drain_buffers();
    const OldestPositions oldest = oldest_positions();
    std::string trace;
    bytes_ = 0;
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
        const std::uint64_t begin = oldest.at(buffers_[index].trace_identifiers.front());
        append_trace(index, begin, buffers_[index].head(), trace);
        bytes_ += buffers_[index].head() - begin;
    }
    is_tracing_ = was_tracing;
    // The pause belongs to later snapshots. It is long enough for any processor to have run something.
    const std::size_t history_size = records_.size();
    if (is_tracing_) {
        for (TraceBuffer& buffer : buffers_) {
            append_pause(buffer, records_);
        }
        set_tracing(true);
    }

    sample_clock();
    unlink((folder_ + "/etm.data").c_str());
    EtmFile file(
        folder_, events(),
        first_records() + forget_overwritten(std::string_view(records_).substr(0, history_size), oldest));
    if (!file.append(trace)) throw_errno("cannot write " + folder_ + "/etm.data");
    finish_etm_file(folder_);
}

void EtmRecorder::finish() {
    is_tracing_ = false;
    set_tracing(false);
    drain_buffers();
    if (overwrites_) return;
    sample_clock();
    try {
        finish_etm_file(folder_);
    } catch (const Error& error) {
        print_warning(std::string(error.what()) + "; it has no index and no build IDs");
    }
}

std::string EtmRecorder::summary() const {
    if (overwrites_) return "instruction trace";
    std::string text = format_size(bytes_) + " of instruction trace";
    if (gaps_) text += " with " + counted(gaps_, "gap");
    if (flushes_)
        text += " (not traced during " + format_count(flushes_) + (flushes_ == 1 ? " flush)" : " flushes)");
    return text;
}

std::vector<std::string> EtmRecorder::problems() const {
    std::vector<std::string> found;
    const bool is_empty = std::ranges::all_of(
        buffers_, [](const TraceBuffer& buffer) { return load_low_half(buffer.control().aux_head) == 0; });
    if (is_empty && gaps_) {
        found.emplace_back(
            "the kernel could not start the trace; another session may hold the sink, so check "
            "/sys/bus/coresight/devices/*/enable_sink, and see dmesg");
    } else if (is_empty) {
        found.push_back(std::string("there is no instruction trace; ") +
                        (plan_.filter.empty() ? "the firmware may forbid tracing"
                                              : "nothing ran that passes the filters"));
    } else if (gaps_ && !write_error_) {
        found.emplace_back(
            "the instruction trace has gaps; narrow it with function= or binary=, raise buffer=, or "
            "shorten flush=");
    }
    if (lost_records_) {
        found.push_back(format_count(lost_records_) +
                        " records about the instruction trace were lost, so some of it "
                        "may not decode");
    }
    return found;
}

}  // namespace braid::record
