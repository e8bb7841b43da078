#pragma once

#include <array>
#include <bit>

#include "coresight/isa/encodings.hpp"

// What encodings.hpp says of T32, as tables by the top byte of an instruction's first halfword.

namespace braid::coresight::isa {

/// Common branches and barriers that differ only in bits of their distance, which is linear in those bits.
struct alignas(32) T32Form {
    bool covers(std::uint32_t bytes) const { return matches(bytes, mask, value); }

    /// Of a direct branch. For anything else, it is the instruction's end.
    std::uint32_t target(std::uint64_t address, std::uint32_t bytes) const {
        return static_cast<std::uint32_t>(address) + distance + (bytes >> 15 & high_mask) +
               std::rotl((bytes ^ sign) & low_mask, low_shift);
    }

    std::uint32_t mask = 0;
    std::uint32_t value = 1;
    std::uint32_t sign = 0;
    std::uint32_t low_mask = 0;
    std::uint32_t high_mask = 0;
    std::uint32_t distance = 0;
    std::uint8_t low_shift = 0;
    InstructionType type = other;
    std::uint8_t size = 0;
    bool conditional = false;
    bool is_indirect = false;
};

/// The forms that share a top byte: one, or one for each value of the second halfword's bits 14:11.
struct T32Family {
    static constexpr std::uint32_t widest = 16;

    /// Where they start, above a mask for the way to the right one. Both are in bytes, which shortens the
    /// path from a branch to its target.
    std::uint32_t bits = 0;

    static constexpr T32Family of(std::size_t first, std::size_t count) {
        return T32Family{static_cast<std::uint32_t>((count - 1) * sizeof(T32Form))}.moved_by(first);
    }

    constexpr T32Family moved_by(std::size_t forms) const {
        return {bits + static_cast<std::uint32_t>(forms * sizeof(T32Form) << 16)};
    }

    const T32Form& pick(const T32Form* forms, std::uint32_t bytes) const {
        static_assert(sizeof(T32Form) == 1 << (27 - 22));
        const std::size_t place = (bits >> 16) + (bytes >> 22 & bits);
        return *reinterpret_cast<const T32Form*>(reinterpret_cast<const char*>(forms) + place);
    }
};

class T32Forms {
public:
    static constexpr std::size_t count = 160;

    constexpr T32Forms() {
        for (std::uint32_t top = 0; top < families_.size(); ++top) {
            const std::size_t first = used_;
            if (top >= 0xd0 && top < 0xde) {
                add(top << 8, {.value = 0, .sign = 0x80, .low_mask = 0xff, .low_shift = 1});  // B<c>
            } else if (top >= 0xe0 && top < 0xe8) {
                add(top << 8, {.value = 0, .low_mask = 0xff, .low_shift = 1});  // B
            } else if ((top & 0xf5) == 0xb1) {
                add(top << 8, {.value = 0, .low_mask = 0xf8, .low_shift = 30});  // CBZ, CBNZ
            } else if (top == 0xbd) {
                add(top << 8, {0, 0});  // POP
            } else if (top == 0x47) {
                add(top << 8, {0xf8, 0x70});  // BX LR
            } else if (top == 0xe8) {
                add(top << 8, {0x800000ff, 0x800000bd});  // POP.W
            } else if (top >= 0xf0 && top < 0xf8) {
                add_wide_branches(top);
            }
            if (used_ != first) families_[top] = T32Family::of(first, used_ - first);
        }
    }

    constexpr const T32Form& operator[](std::size_t index) const { return forms_[index]; }
    constexpr T32Family family_of(std::size_t top) const { return families_[top]; }
    const T32Form& of(std::uint32_t bytes, T32Family family) const {
        return family.pick(forms_.data(), bytes);
    }

private:
    constexpr void add_wide_branches(std::uint32_t top) {
        constexpr std::uint32_t marker = 0x80000000;
        const auto far = [](std::uint32_t mask, std::uint32_t low_mask) {
            return T32Form{mask, marker, 0, low_mask, 0xffe, 0, 12};
        };
        for (std::uint32_t bits = 0; bits < T32Family::widest; ++bits) {
            const std::uint32_t bytes = top << 8 | bits << 27;
            if (bits & 2) {
                add(bytes, far(marker, 0xff));  // B.W, BL
            } else if (top == 0xf3 && bits == 1) {
                add(bytes, {marker | 0x00e000f0, marker | 0x004000b0});  // DMB, DSB
            } else if (bits & 8) {
                ++used_;
            } else {
                // B<c>.W, whose condition is not 0b111x.
                add(bytes, far(marker | ((top & 3) == 3 ? 0x80 : 0), 0x3f));
            }
        }
    }

    constexpr void add(std::uint32_t bytes, T32Form form) {
        const Instruction sample = classify_t32(0, bytes | form.value | form.sign);
        form.distance = is_direct(sample.type) ? static_cast<std::uint32_t>(sample.target) : sample.size;
        form.type = sample.type;
        form.size = sample.size;
        form.conditional = sample.conditional;
        form.is_indirect = is_indirect(sample.type);
        forms_[used_++] = form;
    }

    /// The first covers nothing.
    std::array<T32Form, count> forms_{};
    std::array<T32Family, 256> families_{};
    std::size_t used_ = 1;
};

inline constexpr T32Forms t32_forms;

struct T32Pattern {
    static const T32Pattern none;

    std::uint32_t mask;
    std::uint32_t value;
};

inline constexpr T32Pattern T32Pattern::none = {0, 1};

/// What all instructions with this top byte match if they matter. So do zeros, which a walk must count.
constexpr T32Pattern t32_pattern(std::uint32_t top) {
    if (top == 0x47 || top == 0xbd || (top & 0xf5) == 0xb1 || (top >= 0xd0 && top < 0xe8)) return {0, 0};
    if (top == 0) return {0xffffffff, 0};
    if (top == 0x44 || top == 0x46) return {0x87, 0x87};
    if (top == 0xbf) return {0xef, 0x20};
    if (top == 0xe8) return {0x80000010, 0x80000010};
    if (top == 0xe9) return {0x80000050, 0x80000010};
    if (top == 0xee) return {0xff, 0x07};
    if (top >= 0xf0 && top < 0xf8) return {0x80000000, 0x80000000};
    if (top == 0xf8) return {0xf0000000, 0xf0000000};
    return T32Pattern::none;
}

/// Patterns, each in one word with its family, which is thus at hand when a match has been mispredicted.
template <std::size_t size>
class T32Filters {
public:
    constexpr void set(std::size_t entry, T32Pattern pattern, T32Family family) {
        words_[entry] = std::uint64_t{family.bits} << 32 | ~pattern.mask;
        values_[entry] = pattern.value ^ ~pattern.mask;
    }

    /// Whether `opcode`, which has 32 bits, matches.
    bool test(std::size_t entry, std::size_t opcode, T32Family& family) const {
        const std::uint64_t word = words_[entry] | opcode;
        family = {static_cast<std::uint32_t>(word >> 32)};
        return static_cast<std::uint32_t>(word) == values_[entry];
    }

private:
    std::array<std::uint64_t, size> words_{};
    std::array<std::uint32_t, size> values_{};
};

inline constexpr auto t32_filters = [] {
    T32Filters<256> filters;
    for (std::uint32_t top = 0; top <= 0xff; ++top) {
        filters.set(top, t32_pattern(top), t32_forms.family_of(top));
    }
    return filters;
}();

}  // namespace braid::coresight::isa
