#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "base/bytes.hpp"

/// Decimal digits, eight at a time, which is quicker than `std::to_chars`. Each function may write up to 8
/// bytes past the end that it returns.
namespace braid {

inline constexpr std::uint64_t ten_to_the_8 = 100'000'000;

/// The eight digits of a number below 10^8, one in each byte, the first in the lowest. Each step divides all
/// its lanes with one multiplication: by 10^4, then by 100, then by 10.
inline std::uint64_t spread_digits(std::uint64_t number) {
    const std::uint64_t fours = number / 10'000 | (number % 10'000) << 32;
    const std::uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000007F0000007F;
    const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const std::uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

inline char* put_spread(char* out, std::uint64_t digits, unsigned count) {
    digits |= 0x3030303030303030;
    if constexpr (std::endian::native == std::endian::big) digits = swap_bytes(digits);
    std::memcpy(out, &digits, sizeof digits);
    return out + count;
}

/// With leading zeros.
inline char* put_eight_digits(char* out, std::uint64_t number) {
    return put_spread(out, spread_digits(number), 8);
}

inline char* put_short_decimal(char* out, std::uint64_t number) {
    const std::uint64_t digits = spread_digits(number);
    const unsigned zeros = static_cast<unsigned>(std::countr_zero(digits | std::uint64_t{1} << 56)) / 8;
    return put_spread(out, digits >> (8 * zeros), 8 - zeros);
}

[[gnu::always_inline]] inline char* put_decimal(char* out, std::uint64_t number) {
    if (number < 10) return put_spread(out, number, 1);
    if (number < ten_to_the_8) return put_short_decimal(out, number);
    const std::uint64_t high = number / ten_to_the_8;
    out = high < ten_to_the_8
              ? put_short_decimal(out, high)
              : put_eight_digits(put_short_decimal(out, high / ten_to_the_8), high % ten_to_the_8);
    return put_eight_digits(out, number % ten_to_the_8);
}

inline char* put_signed(char* out, std::int64_t number) {
    const auto bits = static_cast<std::uint64_t>(number);
    *out = '-';
    return put_decimal(out + (number < 0), number < 0 ? -bits : bits);
}

}  // namespace braid
