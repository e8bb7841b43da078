#pragma once

#include <algorithm>

#include "execution/step.hpp"

namespace braid::capture {

/// In nanoseconds, or still in ticks if `frequency` is 0.
inline timeline::Time time_of_ticks(std::uint64_t ticks, std::uint64_t frequency) {
    const __uint128_t time = frequency == 0 ? ticks : __uint128_t{ticks} * 1'000'000'000 / frequency;
    return static_cast<timeline::Time>(std::min<__uint128_t>(time, execution::furthest_time));
}

}  // namespace braid::capture
