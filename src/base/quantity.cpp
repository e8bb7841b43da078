#include "base/quantity.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdio>
#include <optional>
#include <span>

#include "base/error.hpp"

namespace braid {
namespace {

struct Unit {
    std::string_view name;
    std::int64_t factor;
};

constexpr std::int64_t one_second = 1'000'000'000;
constexpr Unit duration_units[] = {{"ns", 1},
                                   {"us", 1000},
                                   {"µs", 1000},
                                   {"ms", 1'000'000},
                                   {"s", one_second},
                                   {"m", 60 * one_second},
                                   {"min", 60 * one_second},
                                   {"h", 3600 * one_second}};
constexpr Unit size_units[] = {{"", 1},          {"b", 1},        {"k", 1 << 10},  {"kb", 1 << 10},
                               {"kib", 1 << 10}, {"m", 1 << 20},  {"mb", 1 << 20}, {"mib", 1 << 20},
                               {"g", 1 << 30},   {"gb", 1 << 30}, {"gib", 1 << 30}};

constexpr Unit frequency_units[] = {{"", 1},           {"hz", 1},          {"k", 1000},
                                    {"khz", 1000},     {"m", 1'000'000},   {"mhz", 1'000'000},
                                    {"g", one_second}, {"ghz", one_second}};

std::optional<std::int64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
    const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
    std::string name;
    for (const unsigned char letter : text.substr(number.size())) {
        if (letter != ' ') name += static_cast<char>(std::tolower(letter));
    }
    const auto unit = std::ranges::find(units, name, &Unit::name);
    const auto points = std::ranges::count(number, '.');
    if (unit == units.end() || points > 1 || std::ssize(number) == points) return std::nullopt;

    // Decimal digits go through integers alone: a double cannot hold nanoseconds for more than 104 days.
    const std::size_t point = std::min(number.find('.'), number.size());
    std::int64_t value = 0;
    for (const char digit : number.substr(0, point)) {
        if (__builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, digit - '0', &value)) {
            return std::nullopt;
        }
    }
    std::int64_t fraction = 0;
    for (std::size_t index = number.size(); index > point + 1; --index) {
        fraction = (fraction + (number[index - 1] - '0') * unit->factor) / 10;
    }
    if (__builtin_mul_overflow(value, unit->factor, &value) ||
        __builtin_add_overflow(value, fraction, &value)) {
        return std::nullopt;
    }
    return value;
}

std::string format_scaled(double value, double step, std::span<const char* const> names) {
    std::size_t index = 0;
    for (; std::abs(value) >= step && index + 1 < names.size(); ++index) {
        value /= step;
    }
    const int decimals = index == 0 || std::abs(value) >= 100 ? 0 : std::abs(value) >= 10 ? 1 : 2;
    char text[48];
    std::snprintf(text, sizeof text, "%.*f %s", decimals, value, names[index]);
    return text;
}

}  // namespace

std::int64_t parse_duration(std::string_view text) {
    if (const auto value = parse_quantity(text, duration_units)) return *value;
    throw UsageError("'" + std::string(text) +
                     "' is not a duration; give a number and a unit (ns, us, ms, s, min, h), such as 1.5s");
}

std::uint64_t parse_size(std::string_view text) {
    if (const auto value = parse_quantity(text, size_units)) return static_cast<std::uint64_t>(*value);
    throw UsageError("'" + std::string(text) +
                     "' is not a size; give bytes or a unit (K, M, G), such as 64M");
}

std::uint64_t parse_frequency(std::string_view text) {
    if (const auto value = parse_quantity(text, frequency_units)) return static_cast<std::uint64_t>(*value);
    throw UsageError("'" + std::string(text) + "' is not a frequency; give hertz or a unit, such as 200MHz");
}

std::string format_count(std::uint64_t count) {
    std::string text = std::to_string(count);
    for (auto place = std::ssize(text) - 3; place > 0; place -= 3) {
        text.insert(static_cast<std::size_t>(place), 1, ',');
    }
    return text;
}

std::string format_size(std::uint64_t bytes) {
    constexpr const char* names[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    return format_scaled(static_cast<double>(bytes), 1024, names);
}

std::string format_duration(std::int64_t nanoseconds) {
    constexpr const char* names[] = {"ns", "us", "ms", "s"};
    return format_scaled(static_cast<double>(nanoseconds), 1000, names);
}

}  // namespace braid
