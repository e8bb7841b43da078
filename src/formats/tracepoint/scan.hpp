#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

/// Taking apart the kernel's text files.
namespace braid::tracepoint {

inline std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text = text.substr(0, text.find_last_not_of(blanks) + 1);
    return text.substr(text.empty() ? 0 : text.find_first_not_of(blanks));
}

/// Removes and returns what comes before `separator`, or everything if there is none.
inline std::string_view take_until(std::string_view& text, char separator) {
    const auto taken = text.substr(0, text.find(separator));
    text.remove_prefix(taken.size() + (taken.size() < text.size()));
    return taken;
}

inline bool take_prefix(std::string_view& text, std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    if (found) text.remove_prefix(prefix.size());
    return found;
}

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

/// Decimal, or hexadecimal after `0x`. A negative number wraps around.
inline std::optional<std::uint64_t> to_number(std::string_view text) {
    text = trim(text);
    const bool negative = take_prefix(text, "-");
    const int base = take_prefix(text, "0x") ? 16 : 10;
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return negative ? -number : number;
}

}  // namespace braid::tracepoint
