#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace braid {

/// `0x1F`, with at least `digits` digits.
std::string hexadecimal(std::uint64_t value, int digits = 1);

/// All of `text`: decimal, or hexadecimal after `0x`.
std::optional<std::uint64_t> to_number(std::string_view text);

/// Changes ASCII letters only.
std::string to_lower(std::string_view text);

/// Without the blanks and line ends around it.
std::string_view trimmed(std::string_view text);

std::string joined(const std::vector<std::string>& words, std::string_view separator = ", ");

}  // namespace braid
