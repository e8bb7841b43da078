#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "timeline/event.hpp"
#include "timeline/time_unit.hpp"

namespace braid::query {

/// What the ends of a range count from.
struct Extent {
    /// `no_time` if no event has a time.
    timeline::Time start = timeline::no_time;
    /// Finds the time of the last event, which may take a reading of all of them.
    std::function<timeline::Time()> find_end;
    timeline::TimeUnit unit = timeline::TimeUnit::nanoseconds;
};

/// `1.5s` after the timeline's start, `-1us` before its end, `500ticks`, or `@NANOSECONDS`.
class Moment {
public:
    /// Throws UsageError.
    explicit Moment(std::string_view text);

    bool counts_from_end() const { return origin_ == Origin::end; }
    /// Nothing if any will do.
    std::optional<timeline::TimeUnit> unit() const { return unit_; }
    timeline::Time on_timeline(timeline::Time start, timeline::Time end) const;

private:
    enum class Origin : std::uint8_t { start, end, zero };

    Origin origin_ = Origin::start;
    std::optional<timeline::TimeUnit> unit_;
    timeline::Time time_ = 0;
};

/// What `--from` and `--to` ask for. It includes both ends.
struct Range {
    std::optional<Moment> from;
    std::optional<Moment> to;

    bool is_bounded() const { return from || to; }
    bool counts_from_end() const {
        return (from && from->counts_from_end()) || (to && to->counts_from_end());
    }
    /// Throws if it is reversed, counts something else than `extent`, or is bounded while that has no start.
    std::pair<timeline::Time, timeline::Time> on_timeline(const Extent& extent) const;
};

}  // namespace braid::query
