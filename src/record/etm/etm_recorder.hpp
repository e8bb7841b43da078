#pragma once

#include "record/etm/binaries.hpp"
#include "record/etm/etm_file.hpp"
#include "record/etm/lost_turns.hpp"
#include "record/etm/perf_clock.hpp"
#include "record/etm/sink_watch.hpp"

namespace braid::record {

/// Writes instruction trace to `etm.data`: all of it as it comes, or for a flight recorder, what the buffers
/// hold when it is asked.
class EtmRecorder {
public:
    /// Opens the events for `processes`, which have yet to run unless `options` say otherwise. Throws Error.
    EtmRecorder(EtmPlan plan, const Options& options, const std::vector<pid_t>& processes);

    /// Throws Error.
    void start(const std::string& folder);
    void drain();
    /// For a flight recorder: replaces the folder's etm.data. Throws Error.
    void write_snapshot();
    void finish();

    /// `12.5 MiB of instruction trace`, and its gaps.
    std::string summary() const;
    /// What went wrong, or seems to have, with the remedy.
    std::vector<std::string> problems() const;
    /// The first errno value.
    int write_error() const { return write_error_; }

private:
    std::string first_records() const;
    std::vector<EtmFile::Event> events() const;
    void describe_kernel();
    /// The main thread does this if there is no watch.
    void collect();
    void save(Harvest& harvest);
    void mark_lost_turns(std::uint64_t until, std::string& records);
    void sample_clock();
    void notice_late_processors();

    std::string describe_gaps() const;

    EtmPlan plan_;
    bool overwrites_;
    /// It comes before the buffers, which take all the locked memory that they can.
    PerfClock clock_;
    Collector collector_;

    std::optional<SinkWatch> watch_;
    /// Where threads share a sink that has no keeper.
    std::optional<LostTurns> lost_turns_;
    std::uint64_t lost_turns_sought_at_ = 0;
    /// What was mapped before the recording began.
    std::string mappings_;

    std::string folder_;
    std::optional<BinaryList> binaries_;
    std::optional<EtmFile> file_;

    std::uint64_t sampled_at_ = 0;
    std::uint64_t flushed_at_ = 0;
    std::uint64_t bytes_ = 0;
    std::uint64_t held_time_ = 0;
    TraceLosses losses_;
    std::set<std::uint64_t> late_processors_;

    bool holds_firmly_ = false;
    /// When the last write failed, on perf's clock.
    std::optional<std::uint64_t> failed_at_;
    int write_error_ = 0;
};

}  // namespace braid::record
