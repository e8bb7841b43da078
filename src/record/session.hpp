#pragma once

#include <memory>
#include <optional>
#include <span>

#include "record/clock_option.hpp"
#include "record/control.hpp"
#include "record/kernel/kernel_recorder.hpp"
#include "record/options.hpp"
#include "record/retention.hpp"
#include "record/write_behind.hpp"
#include "recording/drain.hpp"
#include "recording/pool_file.hpp"

namespace braid::record {

class EtmRecorder;

/// What these take of the pool's `rule_space`.
std::uint64_t size_of_rules(std::span<const std::string> globs);

/// A recording in progress: drains every source in turn, and answers `braid ctl`.
class Session {
public:
    /// `events` and `etm` may be null.
    Session(const Options& options, recording::PoolFile& pool, const clock::Clock& clock, Target& target,
            PerfEvents* events, const Selection& selection, EtmRecorder* etm);

    void start();
    /// Returns when the target has ended, or the time is up.
    void run();
    /// Completes the files, and prints the summary.
    void finish();

private:
    void drain_everything();
    void trim();
    void serve(Request request);
    std::string change_rules(const std::vector<std::string>& words);
    std::string status() const;
    void save_snapshot(std::optional<Request> request);
    void warn_of_write_error();
    std::string totals() const;
    void print_summary() const;

    const Options& options_;
    recording::PoolFile& pool_;
    const clock::Clock& clock_;
    Target& target_;
    PerfEvents* events_;
    EtmRecorder* etm_;
    /// Where the sources are drained to: the output, or a flight recorder's memory.
    std::string folder_;
    std::uint64_t max_size_;
    Retention retention_;
    recording::Drain drain_;
    WriteBehind write_behind_;
    ControlSocket control_;
    std::optional<KernelRecorder> kernel_;
    std::optional<Snapshots> snapshots_;
    std::uint64_t started_at_ = 0;
    std::uint32_t snapshot_requests_ = 0;
    bool time_is_up_ = false;
    bool warned_of_disk_ = false;
};

}  // namespace braid::record
