#pragma once

#include "base/bytes.hpp"

namespace braid {

struct Leb128 {
    /// The low 64 bits; a negative number is sign-extended.
    std::uint64_t value = 0;
    /// In bytes, or 0 if the number does not end.
    std::size_t size = 0;
    /// Whether `value` is the whole number.
    bool fits = true;
};

/// Reads the variable-length integer that starts `bytes` (DWARF 5, section 7.6).
inline Leb128 read_leb128(Bytes bytes, bool is_signed) {
    Leb128 number;
    for (const std::uint64_t byte : bytes) {
        const std::size_t shift = 7 * number.size++;
        const std::uint64_t digits = byte & 0x7F;
        if (shift < 64) number.value |= digits << shift;
        // Above bit 63 there may only be copies of the sign.
        const std::uint64_t padding = is_signed && number.value >> 63 != 0 ? 0x7F : 0;
        if (shift >= 63 && (digits ^ padding) >> (shift == 63 ? 1 : 0) != 0) number.fits = false;
        if (byte != digits) continue;
        if (is_signed && digits >> 6 != 0 && shift + 7 < 64) number.value |= ~std::uint64_t{0} << (shift + 7);
        return number;
    }
    return {};
}

}  // namespace braid
