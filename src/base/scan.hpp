#pragma once

#include "base/text.hpp"

/// Taking apart text such as the kernel's files, from the front.
namespace braid {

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

/// As `to_number`, but blanks may surround it, and a negative one wraps around.
inline std::optional<std::uint64_t> scan_number(std::string_view text) {
    text = trimmed(text);
    const bool is_negative = take_prefix(text, "-");
    const auto number = to_number(text);
    return number && is_negative ? -*number : number;
}

}  // namespace braid
