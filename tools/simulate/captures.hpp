#pragma once

#include "simulate/trace.hpp"

namespace braid::simulate {

struct PerfOptions {
    /// As `perf record --per-thread`: a buffer for each thread, and no times in the records.
    bool per_thread = false;
    /// Says that times are on CLOCK_MONOTONIC_RAW, as they are with `RunOptions::follows_clock`.
    bool uses_raw_clock = false;
    /// Left off the start of paths, so that the folder can serve as a sysroot anywhere.
    std::string root;
};

void write_perf_data(const std::string& path, const Execution& execution, const Trace& trace,
                     const PerfOptions& options = {});

/// An Arm DS snapshot with one buffer, `ETR`, and copies of the code. Creates the folder.
void write_snapshot(const std::string& folder, const Execution& execution, const Trace& trace);

}  // namespace braid::simulate
