#pragma once

#include "coresight/etm3/parser.hpp"
#include "coresight/flow/code.hpp"

// A step is an instruction or a stretch of idle cycles, and makes one element. A P-header's steps are packed
// into a word, oldest lowest, and none of them is zero.

namespace braid::coresight::etm3 {

inline constexpr unsigned step_executed = 1;
inline constexpr unsigned step_is_instruction = 2;
inline constexpr unsigned step_cycle = 4;
inline constexpr unsigned most_steps = 16;

/// With cycles there are at most eight steps.
constexpr unsigned step_width(bool cycle_accurate) {
    return cycle_accurate ? 8 : 4;
}

/// By header; zero for a byte that is no P-header, or is a reserved or empty one.
constexpr std::array<std::uint64_t, 256> make_step_table(bool cycle_accurate) {
    std::array<std::uint64_t, 256> table{};
    for (unsigned header = 0x80; header < table.size(); header += 2) {
        const AtomHeader atoms = read_atom_header(header, cycle_accurate);
        if (!atoms.cycle_per_atom) table[header] = atoms.cycles * step_cycle;
        for (unsigned index = 0; index < atoms.count; ++index) {
            const std::uint64_t step =
                atoms.cycle_per_atom * step_cycle | step_is_instruction | (atoms.outcomes >> index & 1);
            table[header] |= step << index * step_width(cycle_accurate);
        }
    }
    return table;
}

inline constexpr std::array<std::uint64_t, 256> step_tables[] = {make_step_table(false),
                                                                 make_step_table(true)};

/// An element's members from `count` to `flags`, for a step that does not branch.
struct alignas(16) PlainStep {
    std::uint32_t count;
    std::uint32_t cycles;
    std::uint64_t tag;
};

/// By twice the step, plus one if the instruction is wide in T32 or conditional in A32.
template <Isa isa, bool cycle_accurate>
inline constexpr auto plain_steps = [] {
    std::array<PlainStep, 2 * 9 * step_cycle> table{};
    for (unsigned index = 0; index < table.size(); ++index) {
        const unsigned step = index / 2;
        const bool is_instruction = step & step_is_instruction;
        Tag tag = {.kind = ElementKind::cycle_count, .isa = Isa::unknown};
        if (is_instruction) {
            tag = {.isa = isa, .size = 4, .flags = static_cast<std::uint16_t>(step & step_executed)};
            if (isa == Isa::t32 && index % 2 == 0) tag.size = 2;
            if (isa == Isa::a32 && index % 2 == 1) tag.flags |= Element::conditional;
        }
        if (cycle_accurate) tag.flags |= Element::has_cycles;
        table[index] = {is_instruction, step / step_cycle, tag.word()};
    }
    return table;
}();

}  // namespace braid::coresight::etm3
