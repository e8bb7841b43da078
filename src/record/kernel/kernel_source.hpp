#pragma once

#include <functional>

#include "record/kernel/perf_events.hpp"
#include "record/kernel/perf_file.hpp"
#include "record/source.hpp"
#include "record/target.hpp"

namespace braid::record {

/// Copies the kernel's records into `perf.data`, and counts them.
class KernelSource final : public Source {
public:
    /// Starts the events. It begins a new file after each `piece_size` bytes, unless that is 0, and then
    /// calls `rotated`.
    KernelSource(PerfEvents& events, const Selection& selection, const Target& target, const Options& options,
                 const std::string& folder, std::uint64_t piece_size, std::function<void()> rotated);

    void drain() override;
    bool needs_polling() const override { return events_.has_samples(); }
    void set_enabled(const std::string& glob, bool enabled) override;
    void finish() override;

    std::string summary() const override;
    std::uint64_t lost() const override { return lost_by_kernel_ + lost_by_disk_; }
    int write_error() const override { return file_.error(); }

private:
    RecordOrigin now() const;
    void describe_processes(std::uint64_t time);
    void write(std::string_view records, std::uint64_t samples);

    PerfEvents& events_;
    const Target& target_;
    bool whole_system_;
    std::uint64_t piece_size_;
    std::function<void()> rotated_;
    PerfFile file_;
    std::string table_path_;
    /// Empty once it is in the table.
    std::string calls_of_32_bits_;

    std::string records_;
    std::uint64_t described_size_ = 0;
    std::uint64_t taken_at_ = 0;
    std::uint64_t samples_ = 0;
    std::uint64_t lost_by_kernel_ = 0;
    std::uint64_t lost_by_disk_ = 0;
    std::uint64_t unreported_ = 0;
};

}  // namespace braid::record
