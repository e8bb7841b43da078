#pragma once

#include <optional>

#include "base/descriptor.hpp"
#include "record/kernel/ring.hpp"

namespace braid::record {

/// Reads perf's default clock, which no system call gives: the thread renames itself to the name that it has,
/// and the kernel dates the record of that.
class PerfClock {
public:
    struct Sample {
        std::uint64_t time = 0;
        std::uint64_t monotonic_raw = 0;
        std::uint64_t uncertainty = 0;
    };

    /// It serves the thread that makes it.
    PerfClock();

    /// Nothing if perf events are not allowed.
    std::optional<Sample> sample();

private:
    Descriptor event_;
    std::optional<Ring> ring_;
};

}  // namespace braid::record
