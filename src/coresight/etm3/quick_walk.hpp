#pragma once

#include "coresight/etm3/steps.hpp"
#include "coresight/etm3/t32_shortcuts.hpp"
#include "coresight/optimizer.hpp"

namespace braid::coresight::etm3 {

/// Makes ranges of steps while their code is well inside one window and in one instruction set.
struct QuickWalk {
    /// An end for `follow` that leaves it room in a `window` that holds `address`, unless it is nearly over.
    static const Step* furthest(const Memory::Window& window, std::uint64_t address, const Step* step,
                                const Step* end) {
        const std::uint64_t room = window.bytes.size() - (address - window.address);
        return step + std::clamp<std::uint64_t>(room / 8, 1, end - step);
    }

    /// Leaves `step` at the first that it has not followed. There is at least one before `end`. Every element
    /// gets the bits of the tag `common`.
    template <Isa isa>
    [[gnu::always_inline]] void follow(const Memory::Window& window, const Step* end, MarkPlaces places,
                                       std::uint64_t common) {
        const std::size_t reach = 4 * (end - step) + 4;
        if (window.bytes.size() < reach) return;
        const std::size_t safe = window.bytes.size() - reach;
        const Step* const last = end - 1;
        while (address - window.address < safe) {
            const std::uint8_t* place = window.bytes.data() + (address - window.address);
            const std::uint64_t bias = window.address - reinterpret_cast<std::uintptr_t>(window.bytes.data());
            std::size_t opcode = load<std::uint32_t>(place);
            __builtin_prefetch(place + 64);
            out->start = address;
            isa::T32Family family;
            for (;; ++step, ++out) {
                if (step == last) [[unlikely]] {
                    // Many rows end on a branch, so here a plain instruction is finished like one.
                    const bool may_matter = begin<isa>(places, common, opcode, family);
                    finish<isa>(opcode, {family.bits & -std::uint32_t{may_matter}});
                    return;
                }
                if (begin<isa>(places, common, opcode, family)) [[unlikely]]
                    break;
                isa::Set<isa>::advance(place, opcode);
                out[0].end = out[1].start = reinterpret_cast<std::uintptr_t>(place) + bias;
            }
            if (!finish<isa>(opcode, family) || lost) return;
        }
    }

    Element* out;
    std::uint64_t address;
    const Step* step;
    /// It ended on an indirect branch.
    bool lost = false;

private:
    /// Writes what is true of a plain instruction, and returns whether this one may be more.
    template <Isa isa>
    [[gnu::always_inline]] bool begin(MarkPlaces places, std::uint64_t common, std::size_t opcode,
                                      isa::T32Family& family) const {
        std::size_t mark = step->mark;
        BRAID_HIDE_FROM_OPTIMIZER(mark);  // Or GCC widens it twice
        out->count = 1;
        out->cycles = step->cycles;
        out->offset = places.offset(mark);
        if constexpr (isa == Isa::t32) {
            const std::size_t entry = T32Shortcuts::entry_of(opcode >> 8 & 0xff, mark & 1);
            Tag::store(*out, t32_shortcuts.tags[entry] | common);
            return t32_shortcuts.filters.test(entry, opcode, family);
        } else {
            Tag::store(*out, common | Tag{.isa = isa, .size = 4}.word());
            out->flags |= (mark & 1) * Element::taken | flags_of(isa::Set<isa>::plain(opcode));
            return isa::Set<isa>::may_matter(opcode, family);
        }
    }

    /// Completes the element at `out` and goes past it. Returns false instead if the instruction set changes.
    template <Isa isa>
    [[gnu::always_inline]] bool finish(std::size_t opcode, isa::T32Family family) {
        // Reading back what the loop has stored, and sharing nothing with it, leaves it more registers.
        BRAID_HIDE_WITH_MEMORY_FROM_OPTIMIZER(opcode);
        out->end = out->start + out->size;
        const isa::T32Form& ending = t32_shortcuts.ending(opcode, family);
        if (isa == Isa::t32 && ending.covers(opcode)) [[likely]] {
            out->type =
                InstructionType(static_cast<unsigned>(out->type) | static_cast<unsigned>(ending.type));
            out->flags |= ending.conditional * Element::conditional;
            address = ending.target(out->end, opcode);
            lost = ending.is_indirect;
        } else {
            const Instruction instruction = isa::Set<isa>::classify(out->start, opcode);
            address = out->start;
            if (instruction.exchanges) return false;
            out->type = traced_type(instruction.type);
            out->flags |= flags_of(instruction);
            address = step->taken() && is_direct(instruction.type) ? instruction.target : out->end;
            lost = step->taken() && is_indirect(instruction.type);
        }
        ++out;
        ++step;
        return true;
    }
};

}  // namespace braid::coresight::etm3
