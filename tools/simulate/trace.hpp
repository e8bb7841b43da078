#pragma once

#include "simulate/trace_unit.hpp"

namespace braid::simulate {

struct TraceOptions {
    UnitOptions unit;
    /// A thread moves to the next one each time it is interrupted.
    unsigned cpus = 2;
    /// As TRBE writes it, without frames.
    bool raw = false;
    std::size_t sync_period = 4096;         ///< In bytes
    std::uint64_t timestamp_period = 2000;  ///< In nanoseconds
    /// The execution is repeated, each time as a new process, until the trace has this many bytes.
    std::uint64_t least_size = 0;
};

/// One thread's stay on one processor. It begins with a synchronisation.
struct Chunk {
    unsigned cpu = 0;
    std::uint32_t process = 0;
    std::uint32_t thread = 0;
    std::uint64_t start_time = 0;
    std::uint64_t end_time = 0;
    std::vector<std::uint8_t> bytes;
};

/// One repetition, as what is added to the execution's thread IDs and times.
struct Repetition {
    std::uint32_t id_offset = 0;
    std::uint64_t time_offset = 0;
};

struct Trace {
    TraceOptions options;
    std::vector<Repetition> repetitions;
    std::vector<Chunk> chunks;  ///< In the order in which they end
    std::uint64_t size = 0;
    std::uint64_t instructions = 0;
};

/// As Linux numbers them.
constexpr std::uint8_t trace_id_of(unsigned cpu) {
    return static_cast<std::uint8_t>(0x10 + 2 * cpu);
}

/// Schedules the threads on the processors and traces them. Throws UsageError for options that do not fit.
Trace encode(const Execution& execution, const TraceOptions& options);

}  // namespace braid::simulate
