#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace braid {

/// Parses `1.5s`, `200us` and the like into nanoseconds, exactly. Throws UsageError.
std::int64_t parse_duration(std::string_view text);

/// Parses `4096`, `64k`, `1.5MiB` and the like into bytes; every unit is a power of 1024. Throws UsageError.
std::uint64_t parse_size(std::string_view text);

/// Parses `32768`, `19.2MHz` and the like into hertz. Throws UsageError.
std::uint64_t parse_frequency(std::string_view text);

/// `1,234,567`
std::string format_count(std::uint64_t count);

/// `12.3 MiB`
std::string format_size(std::uint64_t bytes);

/// `1.25 ms`
std::string format_duration(std::int64_t nanoseconds);

}  // namespace braid
