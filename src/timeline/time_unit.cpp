#include "timeline/time_unit.hpp"

#include "base/counted.hpp"

namespace braid::timeline {

std::string_view name_of(TimeUnit unit) {
    constexpr std::string_view names[] = {"nanoseconds", "ticks", "instructions", "bytes"};
    return names[static_cast<std::size_t>(unit)];
}

std::string_view singular_name_of(TimeUnit unit) {
    return name_of(unit).substr(0, name_of(unit).size() - 1);
}

std::optional<TimeUnit> find_time_unit(std::string_view name) {
    for (const TimeUnit unit :
         {TimeUnit::nanoseconds, TimeUnit::ticks, TimeUnit::instructions, TimeUnit::bytes}) {
        if (name == name_of(unit)) return unit;
    }
    return std::nullopt;
}

std::string format_length(std::int64_t length, TimeUnit unit) {
    if (unit == TimeUnit::nanoseconds) return format_duration(length);
    const auto size = static_cast<std::uint64_t>(length);
    return (length < 0 ? "-" : "") + counted(length < 0 ? -size : size, singular_name_of(unit));
}

std::string_view explain(TimeUnit unit) {
    constexpr std::string_view reasons[] = {
        "", "times count ticks of the trace's clock; give --frequency to turn them into time",
        "the trace has no timestamps, so times count instructions",
        "the trace has no timestamps, so times count its bytes"};
    return reasons[static_cast<std::size_t>(unit)];
}

}  // namespace braid::timeline
