#pragma once

#include <array>
#include <bit>

#include "base/bytes.hpp"
#include "coresight/isa/encodings.hpp"

// Shortcuts to what encodings.hpp says, which take no branch that depends on the kind of instruction.

namespace braid::coresight::isa {

/// By the top byte of a T32 instruction's first halfword: a mask and value that all that matter match.
struct T32Filters {
    constexpr T32Filters() {
        for (unsigned top = 0; top < masks.size(); ++top) {
            const auto set = [&](std::uint32_t mask, std::uint32_t value) {
                masks[top] = mask;
                values[top] = value;
            };
            set(0, 0x100);
            if (top == 0x47 || top == 0xbd || (top & 0xf5) == 0xb1 || (top >= 0xd0 && top < 0xe8)) set(0, 0);
            if (top == 0x44 || top == 0x46) set(0x87, 0x87);
            if (top == 0xbf) set(0xef, 0x20);
            if (top == 0xe8 || top == 0xe9) set(0x80000010, 0x80000010);
            if (top == 0xee) set(0xff, 0x07);
            if (top >= 0xf0 && top < 0xf8) set(0x80000000, 0x80000000);
            if (top == 0xf8) set(0xf0000000, 0xf0000000);
        }
    }

    std::array<std::uint32_t, 256> masks{};
    std::array<std::uint32_t, 256> values{};
};

inline constexpr T32Filters t32_filters;

/// Common T32 branches and barriers that differ only in bits of their distance, which is linear in those
/// bits.
struct alignas(32) T32Form {
    bool covers(std::uint32_t bytes) const { return matches(bytes, mask, value); }

    /// Only means something for a direct branch.
    std::uint32_t target(std::uint64_t address, std::uint32_t bytes) const {
        return static_cast<std::uint32_t>(address) + distance + (bytes >> 15 & high_mask) +
               std::rotl((bytes ^ sign) & low_mask, low_shift);
    }

    std::uint32_t mask = 0;
    std::uint32_t value = 1;
    std::uint32_t sign = 0;
    std::uint32_t low_mask = 0;
    int low_shift = 0;
    std::uint32_t high_mask = 0;
    std::uint32_t distance = 0;
    InstructionType type = other;
    std::uint8_t size = 0;
    bool conditional = false;
    bool is_direct = false;
};

class T32Forms {
public:
    constexpr T32Forms() {
        for (std::uint32_t top = 0; top < first_.size(); ++top) {
            first_[top] = static_cast<std::uint16_t>(count_ * sizeof(T32Form));
            if (top >= 0xd0 && top < 0xde) {
                add(top << 8, {0, 0, 0x80, 0xff, 1});  // B<c>
            } else if (top >= 0xe0 && top < 0xe8) {
                add(top << 8, {0, 0, 0, 0xff, 1});  // B
            } else if ((top & 0xf5) == 0xb1) {
                add(top << 8, {0, 0, 0, 0xf8, -2});  // CBZ, CBNZ
            } else if (top == 0xbd) {
                add(top << 8, {0, 0});  // POP
            } else if (top == 0x47) {
                add(top << 8, {0xf8, 0x70});  // BX LR
            } else if (top == 0xe8) {
                add(top << 8, {0x800000ff, 0x800000bd});  // POP.W
            } else if (top >= 0xf0 && top < 0xf8) {
                add_wide_branches(top);
            } else {
                first_[top] = 0;
            }
        }
    }

    const T32Form& of(std::uint32_t bytes) const {
        const std::size_t top = bytes >> 8 & 0xff;
        const std::size_t place = first_[top] + ((bytes >> 27) * sizeof(T32Form) & spread_[top]);
        return *reinterpret_cast<const T32Form*>(reinterpret_cast<const char*>(forms_.data()) + place);
    }

private:
    /// One form for each value of the second halfword's bits 14:11.
    constexpr void add_wide_branches(std::uint32_t top) {
        constexpr std::uint32_t marker = 0x80000000;
        spread_[top] = 15 * sizeof(T32Form);
        for (std::uint32_t bits = 0; bits < 16; ++bits) {
            const std::uint32_t bytes = top << 8 | bits << 27;
            if (bits & 2) {
                add(bytes, {marker, marker, 0, 0xff, 12, 0xffe});  // B.W, BL
            } else if (top == 0xf3 && bits == 1) {
                add(bytes, {marker | 0x00e000f0, marker | 0x004000b0});  // DMB, DSB
            } else if (bits & 8) {
                ++count_;
            } else {
                // B<c>.W, whose condition is not 0b111x.
                add(bytes, {marker | ((top & 3) == 3 ? 0x80 : 0), marker, 0, 0x3f, 12, 0xffe});
            }
        }
    }

    constexpr void add(std::uint32_t bytes, T32Form form) {
        const Instruction sample = classify_t32(0, bytes | form.value | form.sign);
        form.distance = static_cast<std::uint32_t>(sample.target);
        form.type = sample.type;
        form.size = sample.size;
        form.conditional = sample.conditional;
        form.is_direct = is_direct(sample.type);
        forms_[count_++] = form;
    }

    std::array<T32Form, 160> forms_{};
    /// In bytes, which shortens the path from a branch to its target.
    std::array<std::uint16_t, 256> first_{};
    std::array<std::uint16_t, 256> spread_{};
    std::uint8_t count_ = 1;
};

inline constexpr T32Forms t32_forms;

/// One instruction set, with a test that rules out most instructions without branching.
template <Isa isa>
struct Set {
    /// Zero if it may matter.
    static std::uint32_t mismatch(std::uint32_t opcode) {
        if constexpr (isa == Isa::a64) return field(opcode, 28, 26) ^ 0b101;
        if constexpr (isa == Isa::t32) {
            const std::size_t top = opcode >> 8 & 0xff;
            return (opcode & t32_filters.masks[top]) ^ t32_filters.values[top];
        }
        return !((opcode >> 15 & 1) | matches(opcode, 0x0a000000, 0x0a000000) | (opcode >> 28 == 15) |
                 matches(opcode, 0x0ff000f0, 0x01600060));
    }

    /// What an instruction is if it does not matter.
    static Instruction plain(std::uint32_t opcode) {
        return {0, other, static_cast<std::uint8_t>(size_of(opcode)), isa == Isa::a32 && opcode >> 28 < 14};
    }

    static std::size_t size_of(std::uint32_t opcode) {
        if constexpr (isa != Isa::t32) return 4;
        std::size_t narrow = -std::size_t{static_cast<std::uint16_t>(opcode) < 0xe800};
        asm("" : "+r"(narrow));  // Or the compiler may make a branch of it, which nothing can predict
        return 4 + 2 * narrow;
    }

    /// The opcode after one of `size` at `place`, which has eight bytes. Loading from the old place keeps the
    /// load off the path from one instruction to the next.
    static std::uint32_t opcode_after(const std::uint8_t* place, std::size_t size) {
        return static_cast<std::uint32_t>(load<std::uint64_t>(place) >> size * 8);
    }

    static Instruction classify(std::uint64_t address, std::uint32_t opcode) {
        if (mismatch(opcode) != 0) return plain(opcode);
        if constexpr (isa == Isa::a64) return classify_a64(address, opcode);
        if constexpr (isa == Isa::a32) return classify_a32(address, opcode);
        const T32Form& form = t32_forms.of(opcode);
        if (!form.covers(opcode)) return classify_t32(address, opcode);
        return {form.target(address, opcode) & -std::uint32_t{form.is_direct}, form.type, form.size,
                form.conditional};
    }
};

/// Calls `work` with the `Set` for `isa`, which is A32, T32 or A64.
template <class Work>
auto with_set(Isa isa, Work work) {
    if (isa == Isa::a64) return work(Set<Isa::a64>());
    return isa == Isa::t32 ? work(Set<Isa::t32>()) : work(Set<Isa::a32>());
}

}  // namespace braid::coresight::isa
