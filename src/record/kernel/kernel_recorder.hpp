#pragma once

#include <functional>

#include "record/kernel/perf_events.hpp"
#include "record/kernel/perf_file.hpp"
#include "record/target.hpp"

namespace braid::record {

/// Copies the kernel's records into `perf.data`, and counts them.
class KernelRecorder {
public:
    /// `piece_size` is where the file is rotated; 0 for never.
    KernelRecorder(PerfEvents& events, const Selection& selection, const Target& target,
                   const Options& options, const std::string& folder, std::uint64_t piece_size);

    void start();
    /// Calls `rotated` after starting a new file.
    void drain(const std::function<void()>& rotated);
    void finish(const std::function<void()>& rotated);

    std::uint64_t samples() const { return samples_; }
    std::uint64_t lost() const { return lost_by_kernel_ + lost_by_disk_; }
    int write_error() const { return file_.error(); }

private:
    RecordOrigin now() const;
    void describe_processes(std::uint64_t time);
    void write(std::string_view records, std::uint64_t samples);

    PerfEvents& events_;
    const Target& target_;
    bool whole_system_;
    bool running_already_;
    std::uint64_t piece_size_;
    PerfFile file_;
    std::string records_;
    std::uint64_t described_size_ = 0;
    std::uint64_t taken_at_ = 0;
    std::uint64_t samples_ = 0;
    std::uint64_t lost_by_kernel_ = 0;
    std::uint64_t lost_by_disk_ = 0;
    std::uint64_t unreported_ = 0;
};

}  // namespace braid::record
