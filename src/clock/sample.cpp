#include "clock/sample.hpp"

#include <time.h>

namespace braid::clock {
namespace {

constexpr uint64_t one_millisecond = 1'000'000;

struct Reading {
    uint64_t value = 0;
    uint64_t raw = 0;
    uint64_t uncertainty = UINT64_MAX;
};

/// Reads between two readings of CLOCK_MONOTONIC_RAW, and keeps the try that was least disturbed.
template <typename Read>
Reading bracket(int tries, Read read) {
    Reading best;
    for (; tries > 0; --tries) {
        const uint64_t before = system_time(CLOCK_MONOTONIC_RAW);
        const uint64_t value = read();
        const uint64_t half = (system_time(CLOCK_MONOTONIC_RAW) - before) / 2;
        if (half < best.uncertainty) best = {value, before + half, half};
    }
    return best;
}

uint64_t distance(uint64_t left, uint64_t right) {
    return static_cast<int64_t>(left - right) < 0 ? right - left : left - right;
}

}  // namespace

Sample take_sample(const Clock& clock) {
    Reading counter = bracket(8, [&] { return clock.read(); });
    if (clock.settings().kind == Kind::system) counter = {counter.value, counter.value, 0};
    const auto at_that_moment = [&](int clock_id) {
        const Reading other = bracket(3, [&] { return system_time(clock_id); });
        return other.value - (other.raw - counter.raw);
    };
    return {counter.value,
            counter.raw,
            at_that_moment(CLOCK_MONOTONIC),
            at_that_moment(CLOCK_BOOTTIME),
            at_that_moment(CLOCK_REALTIME),
            counter.uncertainty};
}

uint64_t find_frequency(const Clock& clock) {
    const uint64_t stated = clock.stated_frequency();
    if (stated && clock.settings().kind != Kind::counter) return stated;

    const Sample first = take_sample(clock);
    Sample second = first;
    while (second.monotonic_raw - first.monotonic_raw < 10 * one_millisecond) {
        const timespec pause{0, one_millisecond};
        nanosleep(&pause, nullptr);
        second = take_sample(clock);
    }
    const double rate = static_cast<double>(second.counter - first.counter) * one_second /
                        static_cast<double>(second.monotonic_raw - first.monotonic_raw);
    if (rate < 1 || rate > highest_frequency) return stated;
    const auto measured = static_cast<uint64_t>(rate);
    // One tick more or less in 10 ms is 100 Hz.
    return distance(measured, stated) <= measured / 2000 + 200 ? stated : measured;
}

Disturbance compare_samples(const Clock& clock, uint64_t frequency, const Sample& reference,
                            const Sample& latest, const Sample& now) {
    if (now.counter < latest.counter) return {"the counter jumped back", true};

    const uint64_t awake = now.monotonic_raw - latest.monotonic_raw;
    const uint64_t asleep = distance(now.boottime - latest.boottime, now.monotonic - latest.monotonic);
    if (asleep > 10 * one_millisecond) return {"the machine was suspended", true};

    const uint64_t due = to_ticks(awake, frequency);
    if (clock.wrap() && due > clock.wrap() / 256 * 255 &&
        due > now.counter - latest.counter + clock.wrap() / 2) {
        return {
            "the heartbeat was held up and the counter wrapped unseen; times just before this are uncertain",
            true};
    }

    const uint64_t elapsed = now.monotonic_raw - reference.monotonic_raw;
    const uint64_t tolerance = one_millisecond / 5 + elapsed / 1000 + now.uncertainty +
                               reference.uncertainty + to_nanoseconds(2, frequency);
    if (distance(to_nanoseconds(now.counter - reference.counter, frequency), elapsed) > tolerance) {
        const bool is_trusted = is_board_clock(clock.settings()) && clock.stated_frequency();
        return {"the counter jumped or changed rate", !is_trusted, is_trusted};
    }

    if (distance(now.realtime - latest.realtime, now.boottime - latest.boottime) > 10 * one_millisecond) {
        return {"the wall clock was stepped; times continue from the old setting"};
    }
    return {};
}

}  // namespace braid::clock
