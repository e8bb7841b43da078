#pragma once

#include <string>

#include "clock/clock.hpp"

namespace braid::record {

struct ClockChoice {
    clock::Settings settings;
    /// A board clock's device or library.
    std::string path;
};

/// Interprets `--clock`. Throws UsageError.
ClockChoice choose_clock(const std::string& typed);

}  // namespace braid::record
