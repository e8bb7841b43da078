#include "query/range.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "base/terminal.hpp"

namespace braid::query {
namespace {

using timeline::Time;
using timeline::TimeUnit;

std::optional<Time> whole_number(std::string_view text) {
    Time number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Returns true if a time has to stand for a count.
bool check_unit(const std::optional<Moment>& moment, TimeUnit actual) {
    const TimeUnit given = moment ? moment->unit().value_or(actual) : actual;
    if (given == actual || given == TimeUnit::nanoseconds) return given != actual;
    throw UsageError("the range is in " + std::string(name_of(given)) + ", but this trace's times are " +
                     std::string(name_of(actual)));
}

}  // namespace

Moment::Moment(std::string_view text) {
    if (text.starts_with('@')) {
        const std::optional<Time> time = whole_number(text.substr(1));
        if (!time)
            throw UsageError("'" + std::string(text) + "' is not a time; after @, give whole nanoseconds");
        origin_ = Origin::zero;
        time_ = *time;
        return;
    }
    if (text.starts_with('-')) {
        origin_ = Origin::end;
        text.remove_prefix(1);
    }
    if (text == "0") return;
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    unit_ = timeline::find_time_unit(text.substr(digits));
    if (const std::optional<Time> count = whole_number(text.substr(0, digits)); count && unit_) {
        time_ = *count;
        return;
    }
    unit_ = TimeUnit::nanoseconds;
    time_ = parse_duration(text);
}

Time Moment::on_timeline(Time start, Time end) const {
    Time time = time_;
    if (origin_ == Origin::start && __builtin_add_overflow(start, time_, &time)) return timeline::end_of_time;
    if (origin_ == Origin::end && __builtin_sub_overflow(end, time_, &time)) return timeline::no_time;
    return time;
}

std::pair<Time, Time> Range::on_timeline(const Extent& extent) const {
    if (is_bounded() && extent.start == timeline::no_time)
        throw Error("--from and --to do not apply, since no event has a time");
    const bool is_start_a_time = check_unit(from, extent.unit);
    if (check_unit(to, extent.unit) || is_start_a_time) {
        print_warning("each nanosecond of the range is taken for one " +
                      std::string(singular_name_of(extent.unit)) + ": " + std::string(explain(extent.unit)));
    }
    const Time end = counts_from_end() ? extent.find_end() : timeline::end_of_time;
    const std::pair times(from ? from->on_timeline(extent.start, end) : timeline::no_time,
                          to ? to->on_timeline(extent.start, end) : timeline::end_of_time);
    if (times.first > times.second) throw UsageError("--from is later than --to");
    return times;
}

}  // namespace braid::query
