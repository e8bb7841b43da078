#pragma once

#include <array>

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

/// Common T32 branches that differ only in bits of their distance, which is linear in those bits.
struct alignas(32) T32Form {
    bool covers(std::uint32_t bytes) const { return matches(bytes, mask, value); }

    /// Only means something for a direct branch.
    std::uint32_t target(std::uint64_t address, std::uint32_t bytes) const {
        return static_cast<std::uint32_t>(address) + distance +
               (((bytes ^ sign) & low_mask) * low_scale >> 2) + (bytes >> 15 & high_mask);
    }

    std::uint32_t mask = 0;
    std::uint32_t value = 1;
    std::uint32_t sign = 0;
    std::uint32_t low_mask = 0;
    std::uint32_t low_scale = 0;  ///< In quarters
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
            first_[top] = count_;
            if (top >= 0xd0 && top < 0xde) {
                add(top << 8, {0, 0, 0x80, 0xff, 8});  // B<c>
            } else if (top >= 0xe0 && top < 0xe8) {
                add(top << 8, {0, 0, 0, 0xff, 8});  // B
            } else if ((top & 0xf5) == 0xb1) {
                add(top << 8, {0, 0, 0, 0xf8, 1});  // CBZ, CBNZ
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
        return forms_[first_[top] + (bytes >> 27 & spread_[top])];
    }

private:
    /// One form for each value of the second halfword's bits 14:11.
    constexpr void add_wide_branches(std::uint32_t top) {
        constexpr std::uint32_t marker = 0x80000000;
        spread_[top] = 15;
        for (std::uint32_t bits = 0; bits < 16; ++bits) {
            const std::uint32_t bytes = top << 8 | bits << 27;
            if (bits & 2) {
                add(bytes, {marker, marker, 0, 0xff, 4 << 12, 0xffe});  // B.W, BL
            } else if (bits & 8) {
                ++count_;
            } else {
                // B<c>.W, whose condition is not 0b111x.
                add(bytes, {marker | ((top & 3) == 3 ? 0x80 : 0), marker, 0, 0x3f, 4 << 12, 0xffe});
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
    std::array<std::uint8_t, 256> first_{};
    std::array<std::uint8_t, 256> spread_{};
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
        if constexpr (isa == Isa::t32)
            return {0, other, static_cast<std::uint8_t>(2 + 2 * is_wide_t32(opcode))};
        return {0, other, 4, isa == Isa::a32 && opcode >> 28 < 14};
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
