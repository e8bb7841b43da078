#pragma once

#include <string_view>

#include "simulate/execution.hpp"

namespace braid::simulate {

/// A block as QEMU disassembled it.
struct Listing {
    Block block;
    std::string code;

    /// Takes a line such as `0x10074:  e8bd 81f0  pop.w  {r4, pc}`. Throws Error for any other.
    void add(std::string_view line, bool is_64_bit);
};

/// Removes the next word from `text`.
std::string_view take_word(std::string_view& text);

/// The number that follows `label`, in hexadecimal if it starts with `0x`; 0 if there is none.
std::uint64_t number_after(std::string_view text, std::string_view label, int base = 10);

}  // namespace braid::simulate
