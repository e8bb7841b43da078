#pragma once

#include "base/bytes.hpp"
#include "coresight/isa/t32_forms.hpp"
#include "coresight/optimizer.hpp"

// Shortcuts to what encodings.hpp says, which take no branch that depends on the kind of instruction.
// An opcode has 32 bits. Holding it in a `std::size_t` spares the hot loops from widening it.

namespace braid::coresight::isa {

/// One instruction set, with a test that rules out most instructions without branching.
template <Isa isa>
struct Set {
    /// True of all that matter, and of few others. For T32 it also finds their `family`, and is true of
    /// zeros.
    static bool may_matter(std::size_t opcode, T32Family& family) {
        if constexpr (isa == Isa::a64) return field(opcode, 28, 26) == 0b101;
        if constexpr (isa == Isa::t32) return t32_filters.test(opcode >> 8 & 0xff, opcode, family);
        return (opcode >> 15 & 1) | matches(opcode, 0x0a000000, 0x0a000000) | (opcode >> 28 == 15) |
               matches(opcode, 0x0ff000f0, 0x01600060);
    }

    /// What an instruction is if it does not matter.
    static Instruction plain(std::uint32_t opcode) {
        return {0, other, static_cast<std::uint8_t>(size_of(opcode)), isa == Isa::a32 && opcode >> 28 < 14};
    }

    static std::size_t size_of(std::uint32_t opcode) {
        if constexpr (isa != Isa::t32) return 4;
        std::size_t narrow = -std::size_t{static_cast<std::uint16_t>(opcode) < 0xe800};
        // Or the compiler may make a branch of it, which nothing can predict.
        BRAID_HIDE_FROM_OPTIMIZER(narrow);
        return 4 + 2 * narrow;
    }

    /// Goes on from the instruction at `place`, which has eight bytes. Loading from the old place keeps the
    /// load off the path from one instruction to the next.
    static void advance(const std::uint8_t*& place, std::size_t& opcode) {
#ifdef __x86_64__
        // Two conditional moves make that path shorter still, but GCC would turn them into a branch.
        if constexpr (isa == Isa::t32) {
            asm("cmpw $0xe800, %w0; mov %2, %k0; cmovae %3, %k0; lea 2(%1), %1; cmovae %4, %1"
                : "+&r"(opcode), "+r"(place)
                : "rm"(load<std::uint32_t>(place + 2)), "rm"(load<std::uint32_t>(place + 4)), "r"(place + 4)
                : "cc");
            return;
        }
#endif
        const std::size_t size = size_of(opcode);
        opcode = static_cast<std::uint32_t>(load<std::uint64_t>(place) >> size * 8);
        place += size;
    }

    static Instruction classify(std::uint64_t address, std::uint32_t opcode) {
        T32Family family;
        if (!may_matter(opcode, family)) return plain(opcode);
        return inspect(address, opcode, family,
                       [](const Instruction& found, std::uint64_t) { return found; });
    }

    /// Returns `use(instruction, taken_address)` for one that may matter: `taken_address` is a direct
    /// branch's target, and the end of anything else. The quick way has its own call, so that it need not
    /// pack its result.
    template <class Use>
    [[gnu::always_inline]] static auto inspect(std::uint64_t address, std::size_t opcode, T32Family family,
                                               Use use) {
        if constexpr (isa == Isa::t32) {
            if (const T32Form& form = t32_forms.of(opcode, family); form.covers(opcode)) [[likely]] {
                const std::uint32_t taken_address = form.target(address, opcode);
                const std::uint32_t target = taken_address & -std::uint32_t{is_direct(form.type)};
                return use({target, form.type, form.size, form.conditional}, taken_address);
            }
        }
        const Instruction found = isa == Isa::a64   ? classify_a64(address, opcode)
                                  : isa == Isa::a32 ? classify_a32(address, opcode)
                                                    : classify_t32(address, opcode);
        return use(found, is_direct(found.type) ? found.target : address + found.size);
    }
};

/// Calls `work` with the `Set` for `isa`, which is A32, T32 or A64.
template <class Work>
auto with_set(Isa isa, Work work) {
    if (isa == Isa::a64) return work(Set<Isa::a64>());
    return isa == Isa::t32 ? work(Set<Isa::t32>()) : work(Set<Isa::a32>());
}

}  // namespace braid::coresight::isa
