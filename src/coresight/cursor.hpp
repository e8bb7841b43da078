#pragma once

#include <cstdint>
#include <utility>

#include "base/bytes.hpp"

namespace braid::coresight {

/// Reads a packet's bytes. Past the end it yields zeros, which end every field, and remembers the overrun.
class Cursor {
public:
    /// The low bits of a value whose high bits have not changed.
    struct Update {
        std::uint64_t value = 0;
        unsigned width = 0;

        std::uint64_t applied_to(std::uint64_t old) const {
            return width >= 64 ? value : old >> width << width | value;
        }
    };

    Cursor(const std::uint8_t* start, const std::uint8_t* end) : place_(start), end_(end) {}

    const std::uint8_t* place() const { return place_; }
    bool overran() const { return overran_; }

    bool has_more() const { return place_ != end_; }
    /// The caller has checked that there are that many.
    void skip(unsigned count) { place_ += count; }

    unsigned peek() {
        overran_ |= place_ == end_;
        return place_ == end_ ? 0 : *place_;
    }

    unsigned byte() {
        const unsigned value = peek();
        place_ += place_ != end_;
        return value;
    }

    std::uint64_t little_endian(unsigned size) {
        if (size == 4 && end_ - place_ >= 4) return load<std::uint32_t>(std::exchange(place_, place_ + 4));
        std::uint64_t value = 0;
        for (unsigned index = 0; index < size; ++index) {
            value |= std::uint64_t{byte()} << index * 8;
        }
        return value;
    }

    /// Seven bits a byte while bit 7 is set, up to `width` bits; a byte that can finish the value has no such
    /// flag.
    Update continued(unsigned width) {
        Update update;
        while (width - update.width > 8) {
            const unsigned next = byte();
            update.value |= std::uint64_t{next & 0x7f} << update.width;
            update.width += 7;
            if (!(next & 0x80)) return update;
        }
        update.value |= std::uint64_t{byte() & ((1U << (width - update.width)) - 1)} << update.width;
        update.width = width;
        return update;
    }

    std::uint32_t number(unsigned width = 32) { return static_cast<std::uint32_t>(continued(width).value); }

private:
    const std::uint8_t* place_;
    const std::uint8_t* end_;
    bool overran_ = false;
};

inline std::uint64_t from_gray_code(std::uint64_t code) {
    for (unsigned shift = 1; shift < 64; shift *= 2) {
        code ^= code >> shift;
    }
    return code;
}

}  // namespace braid::coresight
