#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

#include "base/bytes.hpp"
#include "base/digits.hpp"

namespace braid {

/// Writes into the room that a TextBuffer gave, unchecked, and up to 32 bytes past what it keeps.
class Pen {
public:
    explicit Pen(char* place) : place_(place) {}

    char* place() const { return place_; }

    Pen& text(std::string_view text) {
        std::memcpy(place_, text.data(), text.size());
        place_ += text.size();
        return *this;
    }

    Pen& decimal(std::uint64_t value) {
        place_ = put_decimal(place_, value);
        return *this;
    }

    /// In lower case, with at least `width` digits.
    Pen& hex(std::uint64_t value, unsigned width = 1) {
        const unsigned digits = std::max<unsigned>(width, (std::bit_width(value) + 3) / 4);
        value <<= 64 - digits * 4;
        write_digits(place_, value >> 32);
        if (digits > 8) write_digits(place_ + 8, value & 0xffffffff);
        place_ += digits;
        return *this;
    }

private:
    /// Spreads eight nibbles over eight bytes, and turns them all into digits at once.
    static void write_digits(char* out, std::uint64_t value) {
        value = (value | value << 16) & 0x0000ffff0000ffff;
        value = (value | value << 8) & 0x00ff00ff00ff00ff;
        value = (value | value << 4) & 0x0f0f0f0f0f0f0f0f;
        const std::uint64_t letters = (value + 0x0606060606060606) >> 4 & 0x0101010101010101;
        value += 0x3030303030303030 + letters * ('a' - '0' - 10);
        if constexpr (std::endian::native == std::endian::little) value = swap_bytes(value);
        std::memcpy(out, &value, 8);
    }

    char* place_;
};

}  // namespace braid
