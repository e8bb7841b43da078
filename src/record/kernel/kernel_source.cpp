#include "record/kernel/kernel_source.hpp"

#include <cstring>
#include <ctime>

#include "base/bytes.hpp"
#include "base/counted.hpp"
#include "base/files.hpp"
#include "clock/clock.hpp"
#include "record/append_file.hpp"
#include "record/processes.hpp"

namespace braid::record {

KernelSource::KernelSource(PerfEvents& events, const Selection& selection, const Target& target,
                           const Options& options, const std::string& folder, std::uint64_t piece_size,
                           std::function<void()> rotated)
    : events_(events),
      target_(target),
      whole_system_(options.whole_system),
      piece_size_(piece_size),
      rotated_(std::move(rotated)),
      file_(folder + "/perf.data",
            events.attribute_records() +
                (selection.entries.empty() ? "" : tracing_data_record(selection.tracing_data))),
      table_path_(folder + "/syscalls.tsv"),
      calls_of_32_bits_(selection.system_calls_of_32_bits) {
    if (!selection.system_calls.empty()) write_private_file(table_path_, selection.system_calls);
    if (options.whole_system || options.attach_to) describe_processes(now().time);
    events_.start();
}

RecordOrigin KernelSource::now() const {
    return {.time = clock::system_time(CLOCK_MONOTONIC_RAW), .identifier = events_.side_identifier()};
}

void KernelSource::describe_processes(std::uint64_t time) {
    std::string records;
    for (const pid_t process : whole_system_ ? all_processes() : target_.processes()) {
        records += process_records(process, {.time = time, .identifier = events_.side_identifier()});
    }
    file_.append(records);
    described_size_ = file_.size_of_records();
}

void KernelSource::write(std::string_view records, std::uint64_t samples) {
    if (unreported_ && file_.append(lost_record(unreported_, now()))) unreported_ = 0;
    if (records.empty() || file_.append(records)) {
        samples_ += samples;
    } else {
        lost_by_disk_ += samples;
        unreported_ += samples;
    }
}

void KernelSource::drain() {
    const std::uint64_t round_start = std::exchange(taken_at_, now().time);
    records_.clear();
    events_.take(records_);
    if (events_.has_seen_32_bit_call() && !calls_of_32_bits_.empty())
        append_private_file(table_path_, std::exchange(calls_of_32_bits_, {}));

    const std::string_view records = records_;
    std::uint64_t samples = 0;
    std::size_t begin = 0;
    for (std::size_t end = 0; end + sizeof(perf_event_header) <= records.size();) {
        perf_event_header header{};
        std::memcpy(&header, &records[end], sizeof header);
        samples += header.type == PERF_RECORD_SAMPLE;
        if (header.type == PERF_RECORD_LOST)
            lost_by_kernel_ += load<std::uint64_t>(&records[end + 16], std::endian::native);
        end += std::max<std::size_t>(header.size, sizeof header);

        if (piece_size_ && file_.size_of_records() + end - begin >= described_size_ + piece_size_) {
            write(records.substr(begin, end - begin), std::exchange(samples, 0));
            begin = end;
            file_.rotate(now().time - (round_start ? round_start : taken_at_));
            // Each file stands alone, so it names the threads again, before any record that can follow.
            describe_processes(round_start ? round_start : taken_at_);
            rotated_();
        }
    }
    write(records.substr(begin), samples);
}

void KernelSource::set_enabled(const std::string& glob, bool enabled) {
    // What is in the rings happened under the old rules.
    drain();
    events_.set_enabled(glob, enabled);
}

void KernelSource::finish() {
    events_.stop();
    drain();
    // The kernel reports a loss with the next record that fits, and at the end there may be none.
    const std::uint64_t dropped = std::max(events_.dropped(), lost_by_kernel_);
    unreported_ += dropped - std::exchange(lost_by_kernel_, dropped);
    write({}, 0);
}

std::string KernelSource::summary() const {
    return events_.has_samples() ? counted(samples_, "kernel event") : "";
}

}  // namespace braid::record
