#pragma once

#include <array>

#include "base/bytes.hpp"

namespace braid::coresight::etm4 {

/// An address's encoding is named by the low half of its Target Address header. Q packets use the same
/// numbers. 0 to 2 repeat an earlier address.
enum Form : unsigned {
    short_is0 = 5,
    short_is1 = 6,
    word_is0 = 10,
    word_is1 = 11,
    long_is0 = 13,
    long_is1 = 14
};

/// The last three addresses, latest first. Bit 0 is set in one of T32 code.
using AddressHistory = std::array<std::uint64_t, 3>;

/// Which bits of an address come from where, so that reading one takes no branch on its form.
struct alignas(64) AddressLayout {
    /// `payload` is the eight bytes after the header.
    std::uint64_t read(std::uint64_t payload, std::uint64_t earlier) const {
        return (earlier & kept) | thumb | (payload << 2 & two_up) | (payload << 1 & one_up) |
               (payload & in_place);
    }

    std::uint64_t kept = 0;
    std::uint64_t thumb = 0;
    std::uint64_t two_up = 0;
    std::uint64_t one_up = 0;
    std::uint64_t in_place = 0;
    std::uint32_t size = 0;  ///< With the header; 0 for a reserved form
    std::uint32_t age = 0;   ///< Of the earlier address
};

/// By form, and by bit 7 of the first byte, which lengthens a short one.
inline constexpr auto address_layouts = [] {
    std::array<std::array<AddressLayout, 2>, 16> table{};
    constexpr std::uint64_t all = ~std::uint64_t{0};
    for (unsigned age = 0; age < 3; ++age) {
        table[age].fill({.kept = all, .size = 1, .age = age});
    }
    table[short_is0] = {{{all << 9, 0, 0x1fc, 0, 0, 2}, {all << 17, 0, 0x1fc, 0x1fe00, 0, 3}}};
    table[short_is1] = {{{all << 8, 1, 0, 0xfe, 0, 2}, {all << 16, 1, 0, 0xfe, 0xff00, 3}}};
    table[word_is0].fill({all << 32, 0, 0x1fc, 0xfe00, 0xffff0000, 5});
    table[word_is1].fill({all << 32, 1, 0, 0xfe, 0xffffff00, 5});
    table[long_is0].fill({0, 0, 0x1fc, 0xfe00, all << 16, 9});
    table[long_is1].fill({0, 1, 0, 0xfe, all << 8, 9});
    return table;
}();

}  // namespace braid::coresight::etm4
