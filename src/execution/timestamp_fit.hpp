#pragma once

#include <optional>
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
    bool is_never_early = false;

    long double operator()(std::uint64_t ticks) const {
        return time + static_cast<long double>(static_cast<std::int64_t>(ticks - timestamp)) * rate;
    }
};

/// The timestamps of `starts` were made after their moments, most of them soon after, and those of `ends`
/// before. The first give the rate. The line is as late as the second allow or, without any, as early as the
/// first allow. Nothing is returned if no line fits.
std::optional<TimestampLine> fit_line(std::span<const Anchor> starts, std::span<const Anchor> ends,
                                      double rough_rate);

}  // namespace braid::execution
