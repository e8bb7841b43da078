#pragma once

#include <cstdint>

// Fields of 32-bit registers.

namespace braid {

constexpr std::uint32_t bits(std::uint32_t value, unsigned high, unsigned low) {
    return value >> low & ((2U << (high - low)) - 1);
}

constexpr bool bit(std::uint32_t value, unsigned position) {
    return (value >> position & 1) != 0;
}

constexpr std::uint32_t flag(bool is_set, unsigned position) {
    return is_set ? 1U << position : 0;
}

}  // namespace braid
