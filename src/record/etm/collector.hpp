#pragma once

#include "record/etm/buffers.hpp"
#include "record/etm/history.hpp"
#include "record/etm/records.hpp"

namespace braid::record {

/// While the program was held, on CLOCK_MONOTONIC_RAW.
struct Hold {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
};

/// What went missing from the trace.
struct TraceLosses {
    std::uint64_t gaps = 0;
    /// The length of the stretches that have a gap, in nanoseconds.
    std::uint64_t gapped_time = 0;
    /// How many of the gaps are of a trace that the kernel would not start.
    std::uint64_t refusals = 0;
    /// How often the recorder stopped the trace under a running program, and for how long in all.
    std::uint64_t flushes = 0;
    std::uint64_t flush_time = 0;
    std::uint64_t records = 0;
    std::uint64_t unsaved_bytes = 0;

    void add(const TraceLosses& other);
};

/// What has been taken from the kernel and is not yet in the file.
struct Harvest {
    /// Those of `etm.data`, or a flight recorder's history.
    std::string records;
    /// Each ends with a NUL.
    std::string mapped_paths;
    std::vector<Hold> holds;
    std::uint64_t trace_bytes = 0;
    std::uint64_t latest_time = 0;
    TraceLosses losses;
};

/// Turns what the kernel's rings hold into the records of `etm.data`, with a mark wherever trace is missing.
/// It serves one thread at a time.
class Collector {
public:
    struct Snapshot {
        std::string history;
        std::string trace;
    };

    /// `threads` is -1 for the whole system. Throws Error.
    Collector(const EtmPlan& plan, const std::vector<pid_t>& threads, bool overwrites);

    /// Any thread may use what does not change of them, and enable or disable their events.
    std::deque<TraceBuffer>& buffers() { return buffers_; }
    const std::deque<TraceBuffer>& buffers() const { return buffers_; }
    void set_tracing(bool enabled);
    /// For good: an overflow no longer turns it on again.
    void stop_tracing();

    /// A flight recorder takes only the records. Without `saves_trace`, the trace is thrown away.
    void collect(bool saves_trace = true);
    /// Empties the sinks by stopping the trace under the running program, which leaves a hole.
    void flush();
    void mark_gap();
    /// For a flight recorder: pauses the trace, and copies all that the areas hold.
    Snapshot take_snapshot();
    /// For a flight recorder: now and then forgets the records whose trace has been overwritten.
    void prune_history();

    /// Records that mark a gap in every buffer.
    std::string gap_records(std::uint64_t time) const;

    /// Grows whenever a traced thread gets or leaves a processor.
    std::uint64_t switches() const { return switches_; }
    Harvest& harvest() { return harvest_; }

private:
    /// Returns whether the kernel may have stopped tracing.
    bool take_records(TraceBuffer& buffer);
    bool is_repeat(TraceBuffer& buffer, const AuxRecord& aux);
    bool take_announcement(TraceBuffer& buffer, AuxRecord aux);
    void append_trace(std::size_t index, std::uint64_t begin, std::uint64_t end, std::string& out);
    AuxRecord gap_record(const TraceBuffer& buffer, std::uint64_t position, std::uint64_t time) const;
    void append_gap(TraceBuffer& buffer);
    /// Like a gap in the file, but of the recorder's own making, and so not counted as one.
    void append_pause(TraceBuffer& buffer);
    OldestPositions oldest_positions();

    bool overwrites_;
    bool has_timestamps_;

    std::deque<TraceBuffer> buffers_;
    Harvest harvest_;
    std::string scratch_;
    std::string sample_;

    std::size_t pruned_size_ = 0;

    bool is_tracing_ = true;
    std::uint64_t latest_time_ = 0;
    /// When a sink was last emptied, or else when tracing began.
    std::uint64_t filling_since_ = 0;
    std::uint64_t pieces_ = 0;
    std::uint64_t switches_ = 0;
};

}  // namespace braid::record
