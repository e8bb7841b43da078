#pragma once

#include <span>

#include "execution/step.hpp"

namespace braid::execution {

/// A timestamp, and a moment near it.
struct Anchor {
    std::uint64_t timestamp = 0;
    Time time = 0;
};

/// Turns timestamps on a counter of their own into times.
struct TimestampLine {
    std::uint64_t timestamp = 0;
    Time time = 0;
    double rate = 1;
    /// It is known to give no time that is much too early.
    bool errs_late = false;

    long double operator()(std::uint64_t ticks) const {
        return time + static_cast<long double>(static_cast<std::int64_t>(ticks - timestamp)) * rate;
    }
};

/// The timestamps of `starts` were made after their moments, most of them soon after, and those of `ends`
/// before. The first give the rate, and the line is then as late as the second allow: a thread runs soon
/// after it is switched in, but stops long before it is switched out. Returns `rough` if no such line fits.
TimestampLine fit_line(std::span<const Anchor> starts, std::span<const Anchor> ends, TimestampLine rough);

}  // namespace braid::execution
