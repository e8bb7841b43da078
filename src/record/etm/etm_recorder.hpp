#pragma once

#include "record/etm/binaries.hpp"
#include "record/etm/buffers.hpp"
#include "record/etm/etm_file.hpp"
#include "record/etm/history.hpp"
#include "record/etm/perf_clock.hpp"
#include "record/etm/records.hpp"

namespace braid::record {

/// Copies instruction trace from the kernel into `etm.data`: all of it as it comes, or for a flight recorder,
/// what the buffers hold when it is asked.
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
    /// Returns whether the kernel may have stopped tracing.
    bool take_records(TraceBuffer& buffer, std::string& out);
    void append_trace(std::size_t index, std::uint64_t begin, std::uint64_t end, std::string& out);
    AuxRecord gap_record(TraceBuffer& buffer) const;
    void append_gap(TraceBuffer& buffer, std::string& out);
    /// Like a gap in the file, but of the recorder's own making, and so not counted as one.
    void append_pause(TraceBuffer& buffer, std::string& out);
    void drain_buffers();
    void flush();
    void set_tracing(bool enabled);
    OldestPositions oldest_positions();
    void sample_clock();

    EtmPlan plan_;
    bool overwrites_;
    std::deque<TraceBuffer> buffers_;
    PerfClock clock_;
    /// Of the kernel, and of processes that were running already.
    std::string mappings_;
    std::string folder_;
    std::optional<BinaryList> binaries_;
    std::optional<EtmFile> file_;
    std::string scratch_;
    /// The records of this round, or a flight recorder's history.
    std::string records_;
    std::size_t pruned_size_ = 0;

    bool is_tracing_ = true;
    std::uint64_t latest_time_ = 0;
    std::uint64_t sampled_at_ = 0;
    std::uint64_t flushed_at_ = 0;
    std::uint64_t pieces_ = 0;
    std::uint64_t bytes_ = 0;
    std::uint64_t gaps_ = 0;
    /// How many flushes interrupted running trace.
    std::uint64_t flushes_ = 0;
    std::uint64_t lost_records_ = 0;
    bool owes_gaps_ = false;
    int write_error_ = 0;
};

}  // namespace braid::record
