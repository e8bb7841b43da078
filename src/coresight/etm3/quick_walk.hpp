#pragma once

#include "coresight/etm3/steps.hpp"
#include "coresight/flow/code.hpp"

namespace braid::coresight::etm3 {

/// An element's members from `count` to `flags`, to be combined and stored at once.
using Middle [[gnu::vector_size(16)]] = std::uint64_t;

/// For steps that do not branch, by four times the step plus its variant: the size in T32; in A32, 2 if it is
/// conditional and otherwise 4.
/// GCC 12 exports a variable template whatever -fvisibility says.
template <Isa isa>
alignas(64) [[gnu::visibility("hidden")]] inline constexpr auto plain_middles = [] {
    std::array<std::uint64_t, 9 * step_cycle * 4 + 2> table{};
    for (unsigned step = 0; step < 9 * step_cycle; ++step) {
        const bool is_instruction = step & step_is_instruction;
        for (const std::uint8_t variant : {2, 4}) {
            Tag tag = {.kind = ElementKind::cycle_count, .isa = Isa::unknown};
            if (is_instruction) {
                tag = {.isa = isa, .size = 4, .flags = static_cast<std::uint16_t>(step & step_executed)};
                if (isa == Isa::t32) tag.size = variant;
                if (isa == Isa::a32 && variant == 2) tag.flags |= Element::conditional;
            }
            const std::array<std::uint32_t, 2> counts = {is_instruction, step / step_cycle};
            table[step * 4 + variant] = std::bit_cast<std::uint64_t>(counts);
            table[step * 4 + variant + 1] = tag.word();
        }
    }
    return table;
}();

/// Makes elements of steps while their code is well inside one window and in one instruction set.
struct QuickWalk {
    template <Isa isa>
    [[gnu::always_inline]] void follow(const Memory::Window& window, const Steps& steps, Tag shared) {
        const std::uint8_t* const last = steps.steps.data() + steps.count;
        const std::size_t reach = 4 * (last - step) + 4;
        const std::size_t safe = window.bytes.size() < reach ? 0 : window.bytes.size() - reach;
        const std::uintptr_t origin = reinterpret_cast<std::uintptr_t>(window.bytes.data()) - window.address;
        while (address - window.address < safe) {
            std::uint32_t opcode = 0;
            if (pass_plain<isa>(origin, steps.base, last, Middle{0, shared.word()}, opcode) ||
                !branch<isa>(opcode))
                break;
            ++out;
            if ((++step == last) | lost) break;
        }
    }

    Element* out;
    std::uint64_t address;
    const std::uint8_t* step;
    /// It ended on an indirect branch.
    bool lost = false;

private:
    /// Writes each step as idle or as a plain instruction, without a branch to mispredict. Returns true at
    /// `last`, and false at an `opcode` that may be more than plain.
    template <Isa isa>
    [[gnu::always_inline]] bool pass_plain(std::uintptr_t origin, std::uint64_t base,
                                           const std::uint8_t* last, Middle shared, std::uint32_t& opcode) {
        const auto code = [&] {
            return load<std::uint64_t>(
                reinterpret_cast<const void*>(origin + static_cast<std::uintptr_t>(address)));
        };
        opcode = static_cast<std::uint32_t>(code());
        do {
            const bool is_lesser =
                isa == Isa::t32 ? static_cast<std::uint16_t>(opcode) < 0xe800 : opcode >> 28 < 14;
            const std::size_t variant = is_lesser ? 2 : 4;
            const std::size_t bits = *step;
            const std::size_t distance = (isa == Isa::t32 ? variant : 4) & bits;
            Middle middle;
            std::memcpy(&middle, __builtin_assume_aligned(&plain_middles<isa>[bits * 4 + variant], 16), 16);
            middle |= shared;
            out->start = address;
            out->end = address + distance;
            std::memcpy(reinterpret_cast<char*>(out) + offsetof(Element, count), &middle, sizeof middle);
            out->offset = base + Steps::place_of(step);
            // One comparison lets idle steps through too. A false alarm only costs time.
            if (isa::Set<isa>::mismatch(opcode) << (isa == Isa::a32 ? 2 : 0) < distance) [[unlikely]] {
                return false;
            }
            // Loading from the old address keeps the load off the path from one step to the next.
            opcode = static_cast<std::uint32_t>(code() >> distance * 8);
            address += distance;
            ++out;
        } while (++step != last);
        return true;
    }

    /// Completes the element at `out`. Returns false if the instruction set changes.
    template <Isa isa>
    [[gnu::always_inline]] bool branch(std::uint32_t opcode) {
        const bool executed = *step & step_executed;
        const std::uint64_t next = out->end;
        if (const isa::T32Form& form = isa::t32_forms.of(opcode); isa == Isa::t32 && form.covers(opcode)) {
            out->type = form.type;
            out->flags |= form.conditional * Element::conditional;
            const auto jumps = static_cast<std::uint64_t>(executed & form.is_direct);
            address = next ^ ((next ^ form.target(address, opcode)) & -jumps);
            lost = executed > form.is_direct;
            return true;
        }
        const Instruction instruction = classify(isa, address, opcode);
        if (instruction.exchanges) return false;
        if (instruction.type < InstructionType::data_barrier) out->type = instruction.type;
        out->flags |= flags_of(instruction);
        address = executed && is_direct(instruction.type) ? instruction.target : next;
        lost = executed && is_indirect(instruction.type);
        return true;
    }
};

}  // namespace braid::coresight::etm3
