#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Small pieces of reading and writing that options, sysfs and board files share.

namespace braid::record {

/// `0x1F`, with at least `digits` digits.
std::string hexadecimal(std::uint64_t value, int digits = 1);

/// Decimal, or hexadecimal after `0x`.
std::optional<std::uint64_t> to_number(std::string_view text);

std::string to_lower(std::string text);
std::string trimmed(std::string_view text);
std::string joined(const std::vector<std::string>& words, std::string_view separator = ", ");

constexpr std::uint32_t bits(std::uint32_t value, unsigned high, unsigned low) {
    return value >> low & ((2U << (high - low)) - 1);
}

constexpr bool bit(std::uint32_t value, unsigned position) {
    return (value >> position & 1) != 0;
}

constexpr std::uint32_t flag(bool is_set, unsigned position) {
    return is_set ? 1U << position : 0;
}

}  // namespace braid::record
