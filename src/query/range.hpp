#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "timeline/event.hpp"

namespace braid::query {

/// `1.5s` after the timeline's start, or `@NANOSECONDS`.
class Moment {
public:
    /// Throws UsageError.
    explicit Moment(std::string_view text);

    timeline::Time on_timeline(timeline::Time start) const;

private:
    bool is_absolute_;
    timeline::Time time_ = 0;
};

/// What `--from` and `--to` ask for. It includes both ends.
struct Range {
    std::optional<Moment> from;
    std::optional<Moment> to;

    bool is_bounded() const { return from || to; }
    /// Throws if it is reversed, or bounded while `start` is `no_time`.
    std::pair<timeline::Time, timeline::Time> on_timeline(timeline::Time start) const;
};

}  // namespace braid::query
