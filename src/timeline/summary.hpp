#pragma once

#include <span>

#include "timeline/event.hpp"

namespace braid::timeline {

struct LossCount {
    std::uint64_t events = 0;
    /// Places where the writer lost events without counting them.
    std::uint64_t uncounted_gaps = 0;

    /// For an event whose role is `lost`.
    void add(const Event& event);
    /// "12", or "12, and an unknown number in 3 gaps"
    std::string text() const;
};

/// What some events amount to.
struct Summary {
    /// Without those whose names start with `braid:`.
    std::uint64_t events = 0;
    LossCount lost;
    /// How often the kernel paused its sampling.
    std::uint64_t throttles = 0;
    /// Of the events that have times and are not bookkeeping.
    Time first = end_of_time;
    Time last = no_time;

    bool has_times() const { return last != no_time; }
    void add(const Summary& other);

    void add(std::span<const Event> batch);
};

}  // namespace braid::timeline
