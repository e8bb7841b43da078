#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/bytes.hpp"

/// Digits, eight at a time, which is quicker than `std::to_chars`. Each function may write up to 8
/// bytes past the end that it returns.
namespace braid {

inline constexpr std::uint64_t ten_to_the_8 = 100'000'000;

/// For each number below 10^4, its four digits, one in each byte, the first in the lowest.
extern const std::array<std::uint32_t, 10'000> four_digits;

/// The same for the eight digits of a number below 10^8.
inline std::uint64_t spread_digits(std::uint64_t number) {
    const auto narrow = static_cast<std::uint32_t>(number);
    return four_digits[narrow / 10'000] | std::uint64_t{four_digits[narrow % 10'000]} << 32;
}

/// Its lowest byte first.
inline void store_word(char* out, std::uint64_t word) {
    if constexpr (std::endian::native == std::endian::big) word = swap_bytes(word);
    std::memcpy(out, &word, sizeof word);
}

inline char* put_spread(char* out, std::uint64_t digits, unsigned count) {
    store_word(out, digits | 0x3030303030303030);

    return out + count;
}

/// With leading zeros. These are the low digits of times and other large numbers, which would miss the cache
/// in the table, so each step divides all its lanes with one multiplication: by 10^4, by 100, then by 10.
inline char* put_eight_digits(char* out, std::uint64_t number) {
    const std::uint64_t fours = number / 10'000 | (number % 10'000) << 32;
    const std::uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000007F0000007F;
    const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const std::uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    return put_spread(out, tens | (twos - 10 * tens) << 8, 8);
}

inline char* put_short_decimal(char* out, std::uint64_t number) {
    const std::uint64_t digits = spread_digits(number);
    const unsigned zeros = static_cast<unsigned>(std::countr_zero(digits | std::uint64_t{1} << 56)) / 8;
    return put_spread(out, digits >> (8 * zeros), 8 - zeros);
}

[[gnu::always_inline]] inline char* put_decimal(char* out, std::uint64_t number) {
    if (number < four_digits.size()) {
        const std::uint32_t digits = four_digits[number];
        const unsigned zeros = static_cast<unsigned>(std::countr_zero(digits | 1U << 24)) / 8;
        return put_spread(out, digits >> (8 * zeros), 4 - zeros);
    }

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

/// In lower case, without a prefix.
inline char* put_hexadecimal(char* out, std::uint64_t number) {
    const auto put_half = [](char* place, std::uint64_t half, unsigned count) {
        constexpr std::uint64_t ones = 0x0101010101010101;
        half = (half | half << 16) & 0x0000FFFF0000FFFF;
        half = (half | half << 8) & 0x00FF00FF00FF00FF;
        half = swap_bytes((half | half << 4) & 0x0F * ones) >> (64 - 8 * count);
        const std::uint64_t letters = (half + 6 * ones) >> 4 & ones;
        store_word(place, half + '0' * ones + ('a' - '0' - 10) * letters);
        return place + count;
    };
    const unsigned count = (static_cast<unsigned>(std::bit_width(number | 1)) + 3) / 4;
    if (count <= 8) return put_half(out, number, count);
    return put_half(put_half(out, number >> 32, count - 8), number & UINT32_MAX, 8);
}

}  // namespace braid
