#include "query/range.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/quantity.hpp"

namespace braid::query {

Moment::Moment(std::string_view text) : is_absolute_(text.starts_with('@')) {
    if (!is_absolute_) {
        if (text != "0") time_ = parse_duration(text);
        return;
    }
    const auto [end, error] = std::from_chars(text.begin() + 1, text.end(), time_);
    if (error != std::errc() || end != text.end()) {
        throw UsageError("'" + std::string(text) + "' is not a time; after @, give whole nanoseconds");
    }
}

timeline::Time Moment::on_timeline(timeline::Time start) const {
    timeline::Time time = time_;
    return is_absolute_ || !__builtin_add_overflow(start, time_, &time) ? time : timeline::end_of_time;
}

std::pair<timeline::Time, timeline::Time> Range::on_timeline(timeline::Time start) const {
    if (is_bounded() && start == timeline::no_time)
        throw Error("--from and --to do not apply, since no event has a time");
    const std::pair times(from ? from->on_timeline(start) : timeline::no_time,
                          to ? to->on_timeline(start) : timeline::end_of_time);
    if (times.first > times.second) throw UsageError("--from is later than --to");
    return times;
}

}  // namespace braid::query
