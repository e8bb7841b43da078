#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "record/kernel/perf_events.hpp"
#include "record/program_source.hpp"
#include "record/retention.hpp"

namespace braid::record {

class EtmRecorder;

/// A recording in progress. It drains its sources in turn, keeps their files within the size limit, and saves
/// snapshots.
class Session {
public:
    /// `events` and `etm` may be null.
    Session(const Options& options, recording::PoolFile& pool, const clock::Clock& clock, Target& target,
            PerfEvents* events, const Selection& selection, EtmRecorder* etm);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    void start();
    /// Returns when the target has ended, or the time is up. Calls `between_rounds` at most once a
    /// millisecond.
    void run(const std::function<void()>& between_rounds);
    /// Completes the files, and prints the summary.
    void finish();

    /// Where the sources are drained to: the output, or a flight recorder's memory.
    const std::string& folder() const { return folder_; }
    /// Writes every event so far to the files.
    void flush();
    void set_enabled(const std::string& glob, bool enabled);
    bool is_flight_recorder() const { return snapshots_.has_value(); }
    /// Only for a flight recorder. `done` may be empty, and is called on another thread.
    void save_snapshot(Snapshots::Done done);
    /// The text of `braid ctl status`.
    std::string status() const;

private:
    void trim();
    void warn_of_write_error();
    std::string totals() const;
    std::uint64_t lost() const;
    void print_summary() const;

    const Options& options_;
    recording::PoolFile& pool_;
    const clock::Clock& clock_;
    Target& target_;
    std::string folder_;
    std::uint64_t max_size_;
    Retention retention_;
    /// In the order in which messages name them, the program's events first. They are drained in reverse:
    /// pieces are deleted in the order of writing, so a backlog of the kernel's must be written before newer
    /// events.
    std::vector<std::unique_ptr<Source>> sources_;
    const ProgramSource* program_ = nullptr;
    std::optional<Snapshots> snapshots_;
    std::uint64_t started_at_ = 0;
    std::uint32_t snapshot_requests_ = 0;
    bool time_is_up_ = false;
    bool warned_of_disk_ = false;
};

}  // namespace braid::record
