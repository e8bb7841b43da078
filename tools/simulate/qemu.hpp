#pragma once

#include "simulate/execution.hpp"

namespace braid::simulate {

struct RunOptions {
    std::vector<std::string> command;
    /// Where the program's libraries are; by default, those of Debian's cross compiler.
    std::string sysroot;
    std::vector<std::string> environment;  ///< `NAME=VALUE`, added to this process's
    /// A thread is interrupted after this many instructions without a system call.
    std::uint64_t slice = 100'000;
    /// Time jumps to each value that the program reads from CLOCK_MONOTONIC_RAW. Otherwise it starts at 1 s.
    bool follows_clock = false;
    int output = -1;  ///< A descriptor for the program's standard output
};

/// Runs an aarch64 or armv7 program under qemu-user. Throws Error.
Execution run_under_qemu(RunOptions options);

}  // namespace braid::simulate
