#pragma once

#include "clock/shared_word.hpp"

namespace braid::clock {

/// Extends a counter that wraps to 64 bits, without locks.
///
/// A wrap is divided into 256 steps, and `steps_` counts them. Its low bits repeat the counter's top bits, so
/// a reader can tell how far the counter has moved on since, and anyone may bring it up to date. That holds
/// as long as someone reads the counter at least once in 255 steps: the heartbeat. `laps_` extends `steps_`
/// in the same way.
class Extension {
public:
    /// `read` returns the counter, counting up, in its low `width` bits; 8 <= width < 64.
    template <typename Read>
    uint64_t extend(unsigned width, Read read) {
        const unsigned shift = width - 8;
        uint32_t laps = 0;
        uint32_t steps = 0;
        uint64_t counter = 0;
        // A reader held up for a whole wrap sees that the words have changed. The number of tries is bounded
        // in case a program keeps overwriting them.
        for (int attempt = 0; attempt < 1000; ++attempt) {
            laps = laps_.load();
            steps = steps_.load();
            counter = read() & ((uint64_t{1} << width) - 1);
            __atomic_thread_fence(__ATOMIC_ACQUIRE);
            if (steps_.load() == steps && laps_.load() == laps) break;
        }
        const uint32_t steps_now = advance(steps_, steps, static_cast<uint8_t>(counter >> shift));
        const uint32_t laps_now = advance(laps_, laps, static_cast<uint8_t>(steps_now >> 24));
        const uint64_t all_steps = uint64_t{laps_now} << 24 | steps_now;
        return all_steps << shift | counter;
    }

private:
    static uint32_t advance(SharedWord& word, uint32_t seen, uint8_t top_bits) {
        const uint32_t now = seen + static_cast<uint8_t>(top_bits - seen);
        while (static_cast<int32_t>(now - seen) > 0 && !word.replace(seen, now)) {
            seen = word.load();
        }
        return now;
    }

    SharedWord steps_;
    SharedWord laps_;
};

}  // namespace braid::clock
