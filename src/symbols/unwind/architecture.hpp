#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "kernel_abi/call_chains.hpp"

namespace braid::symbols {

/// A register's place in Registers. For the general registers, it is DWARF's number.
using Slot = std::uint8_t;
inline constexpr Slot slot_count = 34;
inline constexpr Slot no_slot = slot_count;

class Registers {
public:
    bool has(Slot slot) const { return (known_ >> slot & 1) != 0; }
    std::uint64_t operator[](Slot slot) const { return values_[slot]; }
    void set(Slot slot, std::uint64_t value) {
        values_[slot] = value;
        known_ |= std::uint64_t{1} << slot;
    }
    void forget(Slot slot) { known_ &= ~(std::uint64_t{1} << slot); }
    void forget_all() { known_ = 0; }

private:
    std::array<std::uint64_t, slot_count> values_{};
    std::uint64_t known_ = 0;
};

/// What unwinding needs to know of an instruction set and its calling convention.
struct Architecture {
    /// `kernel` is the machine as `uname` gives it, and `abi` is a sample's. Null if it cannot be unwound.
    static const Architecture* find(std::string_view kernel, std::uint64_t abi);
    /// The `sample_regs_user` for every program that such a kernel runs; 0 if they cannot be unwound.
    static std::uint64_t registers_to_sample(std::string_view kernel);

    Registers read(const kernel_abi::UserRegisters& sampled, std::endian order) const;
    Slot slot_of(std::uint64_t dwarf_number) const;

    unsigned machine;  ///< EM_…
    unsigned word_size;
    /// How many registers have DWARF's number as their slot.
    Slot general_count;
    Slot program_counter;
    Slot stack_pointer;
    /// It points to the caller's own, which the return address follows. None if frames have no such record.
    Slot frame_pointer;
    /// None if a call leaves its return address on the stack.
    Slot link;
    /// Takes off what a return address has besides an address: a signature, or the mark of Thumb code.
    std::uint64_t code_mask;
    /// By perf's number (asm/perf_regs.h).
    std::span<const Slot> slots;
};

}  // namespace braid::symbols
