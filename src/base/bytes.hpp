#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace braid {

using Bytes = std::span<const std::uint8_t>;

inline std::string_view as_text(Bytes bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes as_bytes(std::string_view text) {
    return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

template <std::integral Integer>
constexpr Integer swap_bytes(Integer value) {
    if constexpr (sizeof(Integer) == 2) return static_cast<Integer>(__builtin_bswap16(value));
    if constexpr (sizeof(Integer) == 4) return static_cast<Integer>(__builtin_bswap32(value));
    if constexpr (sizeof(Integer) == 8) return static_cast<Integer>(__builtin_bswap64(value));
    return value;
}

/// Reads an unaligned integer. The caller has checked the bounds.
template <std::integral Integer>
Integer load(const void* place, std::endian order = std::endian::little) {
    Integer value;
    std::memcpy(&value, place, sizeof value);
    return order == std::endian::native ? value : swap_bytes(value);
}

}  // namespace braid
