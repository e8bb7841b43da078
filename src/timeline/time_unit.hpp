#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace braid::timeline {

/// What the times of a source count. Only nanoseconds are ever shown as time.
enum class TimeUnit : std::uint8_t {
    nanoseconds,
    ticks,         ///< Of a trace unit's clock, whose frequency is not known
    instructions,  ///< Instruction trace without timestamps
    bytes,         ///< Other trace without timestamps: the place in its buffer
};

/// `ticks`
std::string_view name_of(TimeUnit unit);
/// `tick`
std::string_view singular_name_of(TimeUnit unit);
std::optional<TimeUnit> find_time_unit(std::string_view name);

/// `1.25 ms`, or `1,250 ticks`
std::string format_length(std::int64_t length, TimeUnit unit);

/// Why times are not nanoseconds, and what would make them so.
std::string_view explain(TimeUnit unit);

}  // namespace braid::timeline
