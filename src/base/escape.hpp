#pragma once

#include <cstddef>
#include <cstdint>

#include <string>
#include <string_view>

namespace braid {

/// The most bytes that either escape function writes for one byte of input.
inline constexpr std::size_t longest_escape = 6;

/// Sets the top bit of the lowest byte that is a control character, a quote, a backslash or beyond ASCII, and
/// perhaps of higher ones. It is 0 if there is none.
inline std::uint64_t escapes_in(std::uint64_t word) {
    constexpr std::uint64_t ones = 0x0101010101010101;
    return (word | (word + ones) | (word - 0x20 * ones) | ((word ^ '"' * ones) - ones) |
            ((word ^ '\\' * ones) - ones)) &
           0x80 * ones;
}

/// Writes `text` so that it cannot drive a terminal: control characters and bytes that are not UTF-8 become
/// `\n`, `\x1b` and so on. With `quoted`, `"` and `\` are escaped too. Returns the end of what was written.
char* escape_for_terminal(char* out, std::string_view text, bool quoted = false);

/// Writes the inside of a JSON string. Bytes that are not UTF-8 become U+FFFD.
char* escape_for_json(char* out, std::string_view text);

std::string terminal_text(std::string_view text);

/// `text` itself if it is UTF-8. Otherwise a view of `copy`, where each bad byte has become U+FFFD.
std::string_view as_utf8(std::string_view text, std::string& copy);

/// `text` as a JSON string, with its quotes.
std::string json_string(std::string_view text);

}  // namespace braid
