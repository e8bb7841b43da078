#include "execution/timestamp_fit.hpp"

#include <algorithm>

namespace braid::execution {

std::optional<TimestampLine> fit_line(std::span<const Anchor> starts, std::span<const Anchor> ends,
                                      double rough_rate) {
    if (starts.size() < 3) return std::nullopt;
    // Lines turn about the middle, where the earliest that is allowed is also the closest on average.
    const std::uint64_t middle =
        starts.front().timestamp + (starts.back().timestamp - starts.front().timestamp) / 2;
    const auto earliest_at = [&](double rate) {
        long double time = -furthest_time;
        for (const Anchor& start : starts) {
            time = std::max(time, start.time - TimestampLine{middle, 0, rate}(start.timestamp));
        }
        return time;
    };
    // That is convex in the rate.
    double low = rough_rate / 2;
    double high = rough_rate * 2;
    for (int step = 0; step < 80; ++step) {
        const double third = (high - low) / 3;
        earliest_at(low + third) > earliest_at(high - third) ? low += third : high -= third;
    }
    const long double earliest = earliest_at(low);
    long double latest = ends.empty() ? earliest : furthest_time;
    for (const Anchor& end : ends) {
        latest = std::min(latest, end.time - TimestampLine{middle, 0, low}(end.timestamp));
    }
    if (latest < earliest) return std::nullopt;
    return TimestampLine{middle, static_cast<Time>(latest), low, true};
}

}  // namespace braid::execution
