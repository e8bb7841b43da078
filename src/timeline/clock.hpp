#pragma once

#include "timeline/event.hpp"

namespace braid::timeline {

/// Clocks that different tools can have in common. All but `realtime` start anew at each boot.
enum class ClockId : std::uint8_t {
    other,  ///< The source's own, which only its links can relate to anything.
    monotonic_raw,
    monotonic,
    boottime,
    scheduler,  ///< The kernel's local_clock: perf's default, and ftrace's `local` and `perf`.
    tai,
    realtime,
};

std::string_view clock_name(ClockId id);

/// The readings of two clocks at one moment.
struct ClockSample {
    Time from = 0;
    Time to = 0;
};

/// What a source knows of another clock. `from` is the source's own time.
struct ClockLink {
    ClockId clock = ClockId::other;
    /// In order. A single sample is a constant offset.
    std::vector<ClockSample> samples;
    /// A bound on the error; 0 when the link holds by definition.
    Time uncertainty = 0;
};

struct ClockInfo {
    /// The clock that the events' times are on.
    ClockId id = ClockId::other;
    /// For people, such as "tsc, 2.60 GHz". When empty, the name of `id` is shown.
    std::string description;
    std::vector<ClockLink> links;
    /// Each is empty when not recorded. They tell whether two sources' clocks can be the same.
    std::string hostname;
    std::string boot_id;
    /// How to record so that alignment is known: "record with 'perf record -k CLOCK_MONOTONIC'".
    std::string remedy;
};

/// Converts between two clocks: straight lines between samples, continued beyond the first and the last.
/// The arithmetic is in integers, the error at most 1 ns, and order is kept.
class ClockMap {
public:
    /// Samples that do not advance on both clocks are ignored. With none, times stay as they are.
    explicit ClockMap(const std::vector<ClockSample>& samples);
    ClockMap() : ClockMap(std::vector<ClockSample>()) {}

    Time operator()(Time time) const;
    ClockMap inverse() const;
    /// This conversion followed by `next`.
    ClockMap then(const ClockMap& next) const;
    /// The same conversion from `first` to `last`, without the samples that lie far outside.
    ClockMap around(Time first, Time last) const;
    bool is_identity() const;

private:
    std::vector<ClockSample> samples_;
    /// The slope after each sample, with 60 bits of fraction.
    std::vector<__int128_t> slopes_;
    /// Times come nearly in order, so the last segment used is tried first.
    mutable std::size_t segment_ = 0;
};

}  // namespace braid::timeline
