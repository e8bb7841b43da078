#pragma once

#include <braid/coresight/frames.hpp>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/bytes.hpp"
#include "coresight/etm3/parser.hpp"

// A step is one instruction, with the cycles since the one before. A row of P-headers is spread into steps
// first, so that following them takes no branch that depends on where a packet ends.

namespace braid::coresight::etm3 {

struct Step {
    std::uint8_t cycles;
    std::uint8_t flags;  ///< Of its element
};

/// What every header adds to a row. Headers are even, so each has two places in a table of eight-byte words.
template <bool cycle_accurate>
struct StepTable {
    static constexpr std::size_t most_steps = cycle_accurate ? 8 : 16;

    constexpr StepTable() {
        counts.fill(-1);
        for (unsigned header = 0x80; header < counts.size(); header += 2) {
            const AtomHeader atoms = read_atom_header(header, cycle_accurate);
            if (!atoms.valid) continue;
            counts[header] = atoms.count;
            idle[header * 4].cycles = atoms.count == 0 ? 0xff : 0;
            for (unsigned index = 0; index < std::max<unsigned>(atoms.count, 1); ++index) {
                steps[index / 8][header * 4 + index % 8] = {
                    atoms.cycles_before(index),
                    static_cast<std::uint8_t>((atoms.outcomes >> index & 1) * Element::taken |
                                              cycle_accurate * Element::has_cycles)};
            }
        }
    }

    alignas(16) std::array<std::array<Step, 256 * 4>, most_steps / 8> steps{};
    /// A mask for the cycles of a header that has no instruction.
    alignas(16) std::array<Step, 256 * 4> idle{};
    /// Negative for a byte that is no P-header, or is a reserved one.
    std::array<std::int8_t, 256> counts{};
};

/// GCC 12 exports a variable template whatever -fvisibility says.
template <bool cycle_accurate>
[[gnu::visibility("hidden")]] inline constexpr StepTable<cycle_accurate> step_table;

/// Unframed and framed: how far each byte of a run lies from the start of its first frame, for eight steps.
inline constexpr auto byte_places = [] {
    std::array<std::array<std::array<std::uint8_t, 8>, 48>, 2> table{};
    for (unsigned place = 0; place < table[0].size(); ++place) {
        table[0][place].fill(place);
        table[1][place].fill(place + place / 15);
    }
    return table;
}();

struct Steps {
    /// Thirty headers of eight cycles each still fit a step's byte.
    static constexpr std::size_t capacity = 240;

    /// Takes the P-headers from `index` on, of which there is at least one, and returns where it stopped.
    template <bool cycle_accurate>
    std::uint32_t spread(const Run& run, std::uint32_t index) {
        using Eight [[gnu::vector_size(16), gnu::may_alias]] = std::uint8_t;
        constexpr auto& table = step_table<cycle_accurate>;
        const auto eight_at = [](const auto& all, std::size_t header) {
            return *reinterpret_cast<const Eight*>(&all[header * 4]);
        };
        const std::uint32_t frames = (index + run.phase) / 15;
        base = run.base + frames * (15 + run.framed);
        const auto* place = &byte_places[run.framed][index + run.phase - frames * 15];
        const std::uint8_t* next = run.bytes + index;
        const std::uint8_t* const end =
            next + std::min<std::size_t>(run.size - index, capacity / table.most_steps);
        std::size_t filled = 0;
        Eight waited{};
        do {
            const std::size_t header = *next;
            if (table.counts[header] < 0) break;
            for (std::size_t part = 0; part < table.steps.size(); ++part) {
                waited += eight_at(table.steps[part], header);
                std::memcpy(&steps[filled + part * 8], &waited, sizeof waited);
                std::memcpy(&places[filled + part * 8], place, sizeof *place);
                waited &= eight_at(table.idle, header);
            }
            filled += table.counts[header];
            ++place;
        } while (++next != end);
        count = filled;
        idle_cycles = waited[0];
        last_offset = base + place[-1][0];
        return static_cast<std::uint32_t>(next - run.bytes);
    }

    std::array<Step, capacity> steps;
    /// Where each step's header lies in the capture, from `base`.
    std::array<std::uint8_t, capacity> places;
    std::uint64_t base;
    std::size_t count;
    /// After the last step, up to the header at `last_offset`.
    std::uint32_t idle_cycles;
    std::uint64_t last_offset;
};

}  // namespace braid::coresight::etm3
