#pragma once

#include <algorithm>

#include "execution/step.hpp"

namespace braid::capture {

/// In nanoseconds, or still in ticks if `frequency` is 0.
inline timeline::Time time_of_ticks(std::uint64_t ticks, std::uint64_t frequency) {
    constexpr std::uint64_t second = 1'000'000'000;
    // Dividing 128 bits is a call, and slow.
    const __uint128_t time = frequency == 0                    ? ticks
                             : frequency > UINT64_MAX / second ? __uint128_t{ticks} * second / frequency
                                                               : __uint128_t{ticks / frequency} * second +
                                                                     ticks % frequency * second / frequency;
    return static_cast<timeline::Time>(std::min<__uint128_t>(time, execution::furthest_time));
}

}  // namespace braid::capture
