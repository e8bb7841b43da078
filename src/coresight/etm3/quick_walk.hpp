#pragma once

#include "coresight/etm3/steps.hpp"
#include "coresight/flow/code.hpp"

namespace braid::coresight::etm3 {

/// Makes ranges of steps while their code is well inside one window and in one instruction set.
struct QuickWalk {
    /// Leaves `index` at the first step that it has not followed.
    template <Isa isa>
    [[gnu::always_inline]] void follow(const Memory::Window& window, const Steps& steps,
                                       std::uint8_t source) {
        const std::size_t reach = 4 * steps.count + 4;
        const std::size_t safe = window.bytes.size() < reach ? 0 : window.bytes.size() - reach;
        const std::uintptr_t origin = reinterpret_cast<std::uintptr_t>(window.bytes.data()) - window.address;
        const Middle plain = {std::bit_cast<std::uint64_t>(std::array<std::uint32_t, 2>{1, 0}),
                              Tag{.isa = isa, .size = 4}.word() + source * Tag{.source = 1}.word()};
        while (address - window.address < safe) {
            std::uint32_t opcode = 0;
            if (pass_plain<isa>(origin, steps, plain, opcode) ||
                !branch<isa>(opcode, steps.steps[index].flags))
                break;
            ++out;
            if ((++index == steps.count) | lost) break;
        }
    }

    Element* out;
    std::uint64_t address;
    std::size_t index;
    /// It ended on an indirect branch.
    bool lost = false;

private:
    /// An element's members from `count` to `flags`, to be stored at once.
    using Middle [[gnu::vector_size(16)]] = std::uint64_t;

    /// Returns true at the end of the steps, and false at an `opcode` that may be more than plain.
    template <Isa isa>
    [[gnu::always_inline]] bool pass_plain(std::uintptr_t origin, const Steps& steps, Middle plain,
                                           std::uint32_t& opcode) {
        const std::uint64_t base = steps.base;
        const std::size_t count = steps.count;
        const auto place = [&] {
            return reinterpret_cast<const std::uint8_t*>(origin + static_cast<std::uintptr_t>(address));
        };
        opcode = load<std::uint32_t>(place());
        __builtin_prefetch(place() + 64);
        do {
            const std::size_t size = isa::Set<isa>::size_of(opcode);
            std::memcpy(reinterpret_cast<char*>(out) + offsetof(Element, count), &plain, sizeof plain);
            out->start = address;
            out->cycles = steps.steps[index].cycles;
            out->flags =
                steps.steps[index].flags | (isa == Isa::a32 && opcode >> 28 < 14) * Element::conditional;
            if (isa == Isa::t32) out->size = static_cast<std::uint8_t>(size);
            out->offset = base + steps.places[index];
            out->end = address + size;
            if (isa::Set<isa>::mismatch(opcode) == 0) [[unlikely]]
                return false;
            opcode = isa::Set<isa>::opcode_after(place(), size);
            address += size;
            ++out;
        } while (++index != count);
        return true;
    }

    /// Completes the element at `out`. Returns false if the instruction set changes.
    template <Isa isa>
    [[gnu::always_inline]] bool branch(std::uint32_t opcode, unsigned flags) {
        const bool executed = flags & Element::taken;
        const std::uint64_t next = out->end;
        if (const isa::T32Form& form = isa::t32_forms.of(opcode); isa == Isa::t32 && form.covers(opcode)) {
            out->type = form.type;
            out->flags = flags | form.conditional * Element::conditional;
            const auto jumps = static_cast<std::uint64_t>(executed & form.is_direct);
            address = next ^ ((next ^ form.target(address, opcode)) & -jumps);
            lost = executed > form.is_direct;
            return true;
        }
        const Instruction instruction = classify(isa, address, opcode);
        if (instruction.exchanges) return false;
        if (instruction.type < InstructionType::data_barrier) out->type = instruction.type;
        out->flags = flags | flags_of(instruction);
        address = executed && is_direct(instruction.type) ? instruction.target : next;
        lost = executed && is_indirect(instruction.type);
        return true;
    }
};

}  // namespace braid::coresight::etm3
