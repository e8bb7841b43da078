#include "timeline/clock.hpp"

#include <algorithm>

namespace braid::timeline {
namespace {

constexpr int slope_fraction = 60;

Time saturate(__int128_t time) {
    return static_cast<Time>(std::clamp<__int128_t>(time, no_time + 1, end_of_time));
}

}  // namespace

std::string_view clock_name(ClockId id) {
    constexpr std::string_view names[] = {"a clock of its own", "CLOCK_MONOTONIC_RAW",   "CLOCK_MONOTONIC",
                                          "CLOCK_BOOTTIME",     "the scheduler's clock", "CLOCK_TAI",
                                          "CLOCK_REALTIME"};
    return names[static_cast<std::size_t>(id)];
}

ClockMap::ClockMap(const std::vector<ClockSample>& samples) {
    for (const ClockSample& sample : samples) {
        if (!samples_.empty()) {
            const ClockSample& last = samples_.back();
            if (sample.from <= last.from || sample.to <= last.to) continue;
            slopes_.push_back(((__int128_t{sample.to} - last.to) << slope_fraction) /
                              (__int128_t{sample.from} - last.from));
        }
        samples_.push_back(sample);
    }
    if (samples_.empty()) samples_.emplace_back();
    // Two neighbours may be too close to tell the rate, so the ends continue at the rate of the whole.
    const __int128_t run = __int128_t{samples_.back().from} - samples_.front().from;
    const __int128_t rise = __int128_t{samples_.back().to} - samples_.front().to;
    slopes_.push_back(run == 0 ? __int128_t{1} << slope_fraction : (rise << slope_fraction) / run);
}

Time ClockMap::operator()(Time time) const {
    if (time == no_time || time == end_of_time) return time;
    if (time < samples_[segment_].from ||
        (segment_ + 1 < samples_.size() && time >= samples_[segment_ + 1].from)) {
        const auto after = std::ranges::upper_bound(samples_, time, {}, &ClockSample::from);
        segment_ = static_cast<std::size_t>(std::max<std::ptrdiff_t>(after - samples_.begin() - 1, 0));
    }
    const ClockSample& start = samples_[segment_];
    const __int128_t distance = __int128_t{time} - start.from;
    const __int128_t slope = distance < 0 ? slopes_.back() : slopes_[segment_];
    // Unsigned, so that absurd samples give an absurd time and nothing worse.
    const auto scaled = static_cast<__int128_t>(static_cast<__uint128_t>(distance) * slope +
                                                (__uint128_t{1} << (slope_fraction - 1)));
    return saturate(start.to + (scaled >> slope_fraction));
}

ClockMap ClockMap::inverse() const {
    std::vector<ClockSample> swapped = samples_;
    for (ClockSample& sample : swapped) {
        std::swap(sample.from, sample.to);
    }
    return ClockMap(swapped);
}

ClockMap ClockMap::then(const ClockMap& next) const {
    // The result bends wherever either part does. A lone sample is no bend, and may lie far from the data.
    std::vector<ClockSample> joined;
    if (samples_.size() > 1 || next.samples_.size() == 1) {
        for (const ClockSample& sample : samples_) {
            joined.push_back({sample.from, next(sample.to)});
        }
    }
    if (next.samples_.size() > 1) {
        const ClockMap back = inverse();
        for (const ClockSample& sample : next.samples_) {
            joined.push_back({back(sample.from), sample.to});
        }
    }
    std::ranges::sort(joined, {}, &ClockSample::from);
    return ClockMap(joined);
}

ClockMap ClockMap::around(Time first, Time last) const {
    constexpr std::ptrdiff_t margin = 16;
    const auto begin = std::ranges::lower_bound(samples_, first, {}, &ClockSample::from);
    const auto end = std::ranges::upper_bound(begin, samples_.end(), last, {}, &ClockSample::from);
    return ClockMap(std::vector(begin - std::min(margin, begin - samples_.begin()),
                                end + std::min(margin, samples_.end() - end)));
}

bool ClockMap::is_identity() const {
    return std::ranges::all_of(samples_, [](const ClockSample& sample) { return sample.from == sample.to; });
}

}  // namespace braid::timeline
