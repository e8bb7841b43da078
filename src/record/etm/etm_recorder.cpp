#include "record/etm/etm_recorder.hpp"

#include <algorithm>

#include "base/counted.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/quantity.hpp"
#include "base/read_whole.hpp"
#include "base/scan.hpp"
#include "base/terminal.hpp"
#include "record/append_file.hpp"
#include "record/etm/kernel_code.hpp"
#include "record/processes.hpp"
#include "recording/system.hpp"

namespace braid::record {
namespace {

std::string format_span(std::uint64_t nanoseconds) {
    return format_duration(static_cast<std::int64_t>(nanoseconds));
}

}  // namespace

EtmRecorder::EtmRecorder(EtmPlan plan, const Options& options, const std::vector<pid_t>& processes)
    : plan_(std::move(plan)),
      overwrites_(options.snapshot),
      collector_(plan_, options.whole_system ? std::vector{-1} : threads_of(processes), overwrites_) {
    std::ranges::for_each(plan_.warnings, print_warning);
    const RecordOrigin origin{.identifier = collector_.buffers().front().trace_identifiers.front()};
    if (!plan_.attributes.fields.exclude_kernel) mappings_ = kernel_mapping_records(plan_, origin);
    if (plan_.attributes.fields.enable_on_exec) return;
    // Tracking starts first, so that no mapping falls between the two.
    std::ranges::for_each(collector_.buffers(), &TraceBuffer::enable_tracking);
    for (const pid_t process : options.whole_system ? all_processes() : processes) {
        mappings_ += process_records(process, origin);
    }
}

std::vector<EtmFile::Event> EtmRecorder::events() const {
    std::vector<EtmFile::Event> events{{plan_.attributes.fields},
                                       {tracking_attributes(plan_, overwrites_).fields}};
    for (const TraceBuffer& buffer : collector_.buffers()) {
        std::ranges::copy(buffer.trace_identifiers, std::back_inserter(events[0].identifiers));
        std::ranges::copy(buffer.tracking_identifiers, std::back_inserter(events[1].identifiers));
    }
    return events;
}

std::string EtmRecorder::first_records() const {
    return time_conversion_record(collector_.buffers().front().control()) +
           trace_info_record(plan_, overwrites_) + mappings_;
}

void EtmRecorder::describe_kernel() {
    binaries_->add_kernel(read_whole(plan_.system->root() + "/sys/kernel/notes"), plan_.kernel_symbols);
    if (const std::string modules = keep_module_symbols(plan_.kernel_symbols); !modules.empty())
        write_private_file(folder_ + "/etm-modules.txt", modules);
    try {
        save_kernel_code(plan_, folder_);
    } catch (const Error& error) {
        print_warning(std::string("the kernel's code is not saved, so decoding needs --vmlinux: ") +
                      error.what());
    }
}

void EtmRecorder::start(const std::string& folder) {
    folder_ = folder;
    binaries_.emplace(folder, plan_.bundle);
    if (!plan_.attributes.fields.exclude_kernel) describe_kernel();
    for (const RecordView& record : split_records(mappings_)) {
        binaries_->add(record.mapped_path());
    }
    if (!overwrites_) file_.emplace(folder, events(), first_records());
    sample_clock();
    flushed_at_ = sampled_at_;
    if (plan_.watches_sinks) holds_firmly_ = watch_.emplace(plan_, collector_).is_real_time();
    if (plan_.has_racing_threads() && !overwrites_ && !(plan_.keeps_sink && holds_firmly_))
        lost_turns_.emplace();
    if (!plan_.attributes.fields.enable_on_exec) collector_.set_tracing(true);
}

void EtmRecorder::sample_clock() {
    sampled_at_ = recording::steady_time();
    const std::optional<PerfClock::Sample> sample = clock_.sample();
    if (!sample) return;
    append_private_file(folder_ + "/etm-clock.tsv", std::to_string(sample->time) + "\t" +
                                                        std::to_string(sample->monotonic_raw) + "\t" +
                                                        std::to_string(sample->uncertainty) + "\n");
}

void EtmRecorder::notice_late_processors() {
    for (const std::uint64_t processor : plan_.pmu.offline_processors) {
        if (Pmu::is_online(plan_.system->root(), processor)) late_processors_.insert(processor);
    }
}

void EtmRecorder::mark_lost_turns(std::uint64_t until, std::string& records) {
    for (const std::uint64_t time : lost_turns_->take(until)) {
        records += collector_.gap_records(time);
        ++losses_.gaps;
    }
}

void EtmRecorder::save(Harvest& harvest) {
    for (std::string_view paths = harvest.mapped_paths; !paths.empty();) {
        binaries_->add(std::string(take_until(paths, '\0')));
    }
    harvest.mapped_paths.clear();
    losses_.add(std::exchange(harvest.losses, {}));
    std::string holds;
    for (const Hold& hold : harvest.holds) {
        holds += std::to_string(hold.begin) + "\t" + std::to_string(hold.end) + "\t" +
                 std::to_string(getpid()) + "\n";
        held_time_ += hold.end - hold.begin;
    }
    harvest.holds.clear();
    if (!holds.empty()) append_private_file(folder_ + "/etm-holds.tsv", holds);
    if (lost_turns_) {
        lost_turns_->add(harvest.records);
        // Another processor's records may come a little later.
        if (harvest.latest_time > lost_turns_sought_at_ + 500 * recording::millisecond)
            mark_lost_turns(std::exchange(lost_turns_sought_at_, harvest.latest_time), harvest.records);
    }
    if (overwrites_ || harvest.records.empty()) return;

    if (failed_at_) harvest.records.insert(0, collector_.gap_records(*failed_at_));
    if (file_->append(harvest.records)) {
        bytes_ += harvest.trace_bytes;
        failed_at_.reset();
    } else {
        if (!write_error_) write_error_ = errno;
        losses_.gaps += !failed_at_;
        failed_at_ = harvest.latest_time;
    }
    harvest.records.clear();
    harvest.trace_bytes = 0;
}

void EtmRecorder::collect() {
    collector_.collect();
    save(collector_.harvest());
    if (overwrites_) collector_.prune_history();
}

void EtmRecorder::drain() {
    const std::uint64_t now = recording::steady_time();
    if (watch_) {
        watch_->deliver([this](Harvest& harvest) { save(harvest); });
    } else {
        if (plan_.is_flush_due(now - flushed_at_)) {
            flushed_at_ = now;
            collector_.flush();
        }
        collect();
    }
    if (now - std::min(now, sampled_at_) >= 1000 * recording::millisecond) {
        sample_clock();
        notice_late_processors();
    }
}

void EtmRecorder::write_snapshot() {
    const Collector::Snapshot snapshot = collector_.take_snapshot();
    save(collector_.harvest());
    sample_clock();
    unlink((folder_ + "/etm.data").c_str());
    EtmFile file(folder_, events(), first_records() + snapshot.history);
    if (!file.append(snapshot.trace)) throw_errno("cannot write " + folder_ + "/etm.data");
    finish_etm_file(folder_);
}

void EtmRecorder::finish() {
    if (watch_) {
        watch_->stop();
        drain();
        watch_.reset();
    }
    collector_.stop_tracing();
    notice_late_processors();
    if (!late_processors_.empty()) collector_.mark_gap();
    collect();
    if (overwrites_) return;
    if (lost_turns_) {
        mark_lost_turns(UINT64_MAX, collector_.harvest().records);
        lost_turns_.reset();
        save(collector_.harvest());
    }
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
    if (losses_.gaps) text += " with " + counted(losses_.gaps, "gap");
    if (losses_.flushes) {
        text += " (not traced during " + format_count(losses_.flushes) +
                (losses_.flushes == 1 ? " flush, " : " flushes, ") + format_span(losses_.flush_time) + ")";
    }
    if (held_time_) text += " (held for " + format_span(held_time_) + ")";
    return text;
}

std::string EtmRecorder::describe_gaps() const {
    std::string text = "the instruction trace has gaps";
    if (losses_.gapped_time)
        text += ": of " + format_span(losses_.gapped_time) + " of the run, the sink kept only the last parts";
    text += "; narrow it with function= or binary=, or choose a larger buffer= or sink=";
    if (plan_.holds && !holds_firmly_)
        return text + ", or use sudo, which lets braid hold the program at once";
    return plan_.holds || overwrites_ ? text : text + ", or leave out --drop and flush=off";
}

std::vector<std::string> EtmRecorder::problems() const {
    std::vector<std::string> found;
    const bool is_empty = std::ranges::none_of(collector_.buffers(), &TraceBuffer::has_trace);
    if ((is_empty && losses_.gaps && late_processors_.empty()) || losses_.refusals) {
        found.emplace_back(
            "the kernel could not start the trace, or not each time; another session may hold the sink, so "
            "check "
            "/sys/bus/coresight/devices/*/enable_sink, and see dmesg");
    } else if (is_empty) {
        found.push_back(std::string("there is no instruction trace; ") +
                        (plan_.filter.empty() ? "the firmware may forbid tracing"
                                              : "nothing ran that passes the filters"));
    } else if (losses_.gaps > (late_processors_.empty() ? 0 : 1) && !write_error_) {
        found.push_back(describe_gaps());
    }
    for (const std::uint64_t processor : late_processors_) {
        found.push_back("cpu" + std::to_string(processor) +
                        " came online after the start, so what ran there has no instruction trace; bring it "
                        "online first");
    }
    if (losses_.unsaved_bytes) {
        found.push_back(
            format_size(losses_.unsaved_bytes) +
            " of instruction trace came faster than the disk took it, and is lost; narrow it with "
            "function= or binary=, or record to a faster disk");
    }
    if (losses_.records) {
        found.push_back(format_count(losses_.records) +
                        " records about the instruction trace were lost, so some of it "
                        "may not decode");
    }
    return found;
}

}  // namespace braid::record
