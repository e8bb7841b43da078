#pragma once

#include "clock/clock.hpp"

namespace braid::clock {

/// The trace's clock and the system's clocks at one moment. It is the payload of `braid:clock`.
struct Sample {
    Aligned64 counter;
    Aligned64 monotonic_raw;
    Aligned64 monotonic;
    Aligned64 boottime;
    Aligned64 realtime;
    Aligned64 uncertainty;
};

Sample take_sample(const Clock& clock);

/// The clock's frequency. A board clock's stated frequency is used as it is. The processor's is measured over
/// 10 ms, because firmware and emulators sometimes state a wrong one.
uint64_t find_frequency(const Clock& clock);

/// Both are exact, and overflow only if the result does.
inline uint64_t to_nanoseconds(uint64_t ticks, uint64_t frequency) {
    return ticks / frequency * one_second + ticks % frequency * one_second / frequency;
}
inline uint64_t to_ticks(uint64_t nanoseconds, uint64_t frequency) {
    return nanoseconds / one_second * frequency + nanoseconds % one_second * frequency / one_second;
}

/// Something that happened to the clocks between samples.
struct Disturbance {
    const char* reason = nullptr;
    /// The counter no longer converts to time as it did, so a new CTF trace must start.
    bool breaks = false;
    /// A board clock disagrees with the system's, but keeps defining time.
    bool drifts = false;
};

/// `latest` is the last heartbeat. `reference` is an older sample, far enough back to show a change of rate.
Disturbance compare_samples(const Clock& clock, uint64_t frequency, const Sample& reference,
                            const Sample& latest, const Sample& now);

}  // namespace braid::clock
