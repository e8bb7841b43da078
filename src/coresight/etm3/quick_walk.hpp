#pragma once

#include "coresight/etm3/steps.hpp"
#include "coresight/flow/code.hpp"

namespace braid::coresight::etm3 {

/// By the top byte of a T32 instruction and its outcome: its element's tag, and a filter for those that need
/// more than that. A short branch that was not taken does not, which spares a misprediction.
struct T32Shortcuts {
    static constexpr std::size_t entry_of(std::size_t top, std::size_t taken) { return 2 * top + taken; }

    constexpr T32Shortcuts() {
        for (std::uint32_t top = 0; top <= 0xff; ++top) {
            const Instruction sample = isa::classify_t32(0, top << 8);
            for (const bool taken : {false, true}) {
                const bool passes = !taken && sample.size == 2 && is_direct(sample.type);
                const Instruction known = passes ? sample : Instruction{.size = sample.size};
                const auto flags = static_cast<std::uint16_t>(flags_of(known) | taken * Element::taken);
                const std::size_t entry = entry_of(top, taken);
                masks[entry] = passes ? 0 : isa::t32_filters.masks[top];
                values[entry] = passes ? 1 : isa::t32_filters.values[top];
                tags[entry] =
                    Tag{.isa = Isa::t32, .type = known.type, .size = known.size, .flags = flags}.word();
            }
        }
    }

    std::array<std::uint32_t, 512> masks{};
    std::array<std::uint32_t, 512> values{};
    std::array<std::uint64_t, 512> tags{};
};

inline constexpr T32Shortcuts t32_shortcuts;

/// Makes ranges of steps while their code is well inside one window and in one instruction set.
struct QuickWalk {
    /// Leaves `step` at the first that it has not followed. Every element gets the bits of the tag `common`.
    template <Isa isa>
    [[gnu::always_inline]] void follow(const Memory::Window& window, const Steps& steps,
                                       std::uint64_t common) {
        const std::size_t reach = 4 * steps.count + 4;
        if (window.bytes.size() < reach) return;
        const std::size_t safe = window.bytes.size() - reach;
        const std::uintptr_t origin = reinterpret_cast<std::uintptr_t>(window.bytes.data()) - window.address;
        const Step* const end = steps.end();
        while (address - window.address < safe) {
            std::uint32_t opcode = 0;
            if (pass_plain<isa>(origin, steps, end, common, opcode) || !branch<isa>(opcode)) break;
            ++out;
            if ((++step == end) | lost) break;
        }
    }

    Element* out;
    std::uint64_t address;
    const Step* step;
    /// It ended on an indirect branch.
    bool lost = false;

private:
    /// Data barriers and waits mean nothing to ETMv3.
    static InstructionType traced_type(InstructionType type) {
        return type < InstructionType::data_barrier ? type : InstructionType::other;
    }

    /// Returns true at the end of the steps, and false after an `opcode` that may be more than plain.
    template <Isa isa>
    [[gnu::always_inline]] bool pass_plain(std::uintptr_t origin, const Steps& steps, const Step* end,
                                           std::uint64_t common, std::uint32_t& opcode) {
        const MarkPlaces places = steps.places;
        const auto place = [&] {
            return reinterpret_cast<const std::uint8_t*>(origin + static_cast<std::uintptr_t>(address));
        };
        opcode = load<std::uint32_t>(place());
        __builtin_prefetch(place() + 64);
        do {
            const std::size_t mark = step->mark;
            const std::size_t size = isa::Set<isa>::size_of(opcode);
            const std::uint32_t following = isa::Set<isa>::opcode_after(place(), size);
            out->start = address;
            out->end = address += size;
            out->count = 1;
            out->cycles = step->cycles;
            out->offset = places.offset(mark);
            if constexpr (isa == Isa::t32) {
                const std::size_t entry = T32Shortcuts::entry_of(opcode >> 8 & 0xff, mark & 1);
                Tag::store(*out, t32_shortcuts.tags[entry] | common);
                if ((opcode & t32_shortcuts.masks[entry]) == t32_shortcuts.values[entry]) [[unlikely]]
                    return false;
            } else {
                Tag::store(*out, common | Tag{.isa = isa, .size = 4}.word());
                out->flags |= (mark & 1) * Element::taken | flags_of(isa::Set<isa>::plain(opcode));
                if (isa::Set<isa>::mismatch(opcode) == 0) [[unlikely]]
                    return false;
            }
            opcode = following;
            ++out;
        } while (++step != end);
        return true;
    }

    /// Completes the element at `out`. Goes back and returns false if the instruction set changes.
    template <Isa isa>
    [[gnu::always_inline]] bool branch(std::uint32_t opcode) {
        // Reading back what the loop has stored leaves it more registers.
        asm volatile("" ::: "memory");
        const bool executed = step->taken();
        const isa::T32Form& form = isa::t32_forms.of(opcode);
        if (isa == Isa::t32 && form.covers(opcode)) [[likely]] {
            out->type = traced_type(form.type);
            out->flags |= form.conditional * Element::conditional;
            const auto jumps = static_cast<std::uint64_t>(executed & form.is_direct);
            address ^= (address ^ form.target(out->start, opcode)) & -jumps;
            lost = executed & is_indirect(form.type);
            return true;
        }
        const Instruction instruction =
            isa == Isa::t32 ? isa::classify_t32(out->start, opcode) : isa::classify_a32(out->start, opcode);
        if (instruction.exchanges) {
            address = out->start;
            return false;
        }
        out->type = traced_type(instruction.type);
        out->flags |= flags_of(instruction);
        if (executed && is_direct(instruction.type)) address = instruction.target;
        lost = executed && is_indirect(instruction.type);
        return true;
    }
};

}  // namespace braid::coresight::etm3
