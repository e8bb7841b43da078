#pragma once

#include "simulate/execution.hpp"

namespace braid::test {

/// What a static x86-64 program executed, found by stepping through it.
struct NativeRun {
    std::string path;
    std::string output;
    std::vector<std::uint64_t> addresses;
    std::uint64_t load_address = 0;

    explicit NativeRun(std::string program);
};

struct PtOptions {
    bool per_thread = false;
    /// System calls and interrupts run traced code that no file holds, instead of switching tracing off.
    bool traces_kernel = false;
    /// Runs of the program, as processes 100, 101 and so on.
    unsigned runs = 1;
    /// Where the processor's buffer overflows, which loses the next thousand instructions.
    std::size_t overflow_at = SIZE_MAX;
    /// Saved as snapshots that overlap, with no AUX records.
    bool in_snapshots = false;
    /// The first ends this many bytes after the start of a PSB, and the second repeats so many before it.
    std::size_t snapshot_tail = 500;
    std::size_t snapshot_overlap = 3000;
};

/// Writes a perf.data whose packets come from libipt's encoder, and whose branches from Capstone.
void write_intel_pt(const std::string& path, const NativeRun& run, const PtOptions& options);

}  // namespace braid::test
