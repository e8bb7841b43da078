#pragma once

#include <charconv>

#include "base/scan.hpp"

namespace braid {

/// Removes a word and the blank after it. Nothing unless it is hexadecimal, with or without `0x`.
inline std::optional<std::uint64_t> take_hexadecimal(std::string_view& text) {
    std::string_view word = take_until(text, ' ');
    take_prefix(word, "0x");
    std::uint64_t number = 0;
    const auto [end, problem] = std::from_chars(word.data(), word.data() + word.size(), number, 16);
    return problem == std::errc() && end == word.data() + word.size() ? std::optional(number) : std::nullopt;
}

}  // namespace braid
