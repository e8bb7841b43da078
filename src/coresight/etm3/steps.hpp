#pragma once

#include <braid/coresight/frames.hpp>

#include <algorithm>
#include <array>
#include <cstring>

#include "coresight/etm3/parser.hpp"

// A step is an instruction or a stretch of idle cycles, and makes one element. A row of P-headers is spread
// into steps first, so that following them takes no branch that depends on where a packet ends.

namespace braid::coresight::etm3 {

inline constexpr unsigned step_executed = 1;
/// Two bits, so that masking an instruction's size with a step gives how far the step moves.
inline constexpr unsigned step_is_instruction = 6;
inline constexpr unsigned step_cycle = 8;
inline constexpr unsigned most_steps = 16;

/// The steps of every header.
struct StepTable {
    explicit constexpr StepTable(bool cycle_accurate) {
        for (unsigned header = 0x80; header < counts.size(); header += 2) {
            const AtomHeader atoms = read_atom_header(header, cycle_accurate);
            std::uint8_t* const row = &steps[header * 8];
            if (!atoms.cycle_per_atom) row[0] = static_cast<std::uint8_t>(atoms.cycles * step_cycle);
            for (unsigned index = 0; index < atoms.count; ++index) {
                row[index] |=
                    atoms.cycle_per_atom * step_cycle | step_is_instruction | (atoms.outcomes >> index & 1);
            }
            counts[header] = std::max<std::uint8_t>(atoms.count, row[0] != 0);
        }
    }

    /// At eight times the header, which is even.
    std::array<std::uint8_t, 256 * 8> steps{};
    /// Zero for a byte that is no P-header, or is a reserved or empty one.
    std::array<std::uint32_t, 256> counts{};
};

inline constexpr StepTable step_tables[] = {StepTable(false), StepTable(true)};

/// Unframed and framed: how far each byte of a run lies from the start of its first frame, sixteen times.
inline constexpr auto byte_places = [] {
    std::array<std::array<std::array<std::uint8_t, most_steps>, 80>, 2> table{};
    for (unsigned place = 0; place < table[0].size(); ++place) {
        table[0][place].fill(place);
        table[1][place].fill(place + place / 15);
    }
    return table;
}();

struct Steps {
    static constexpr std::size_t capacity = 64;

    /// Takes the P-headers from `index` on, of which there is at least one, and returns where it stopped.
    std::uint32_t spread(const StepTable& table, const Run& run, std::uint32_t index) {
        const std::uint32_t phase = (index + run.phase) % 15;
        base = run.offset(index) - phase;
        const auto* place = &byte_places[run.framed][phase];
        const std::uint8_t* header = run.bytes + index;
        const std::uint8_t* const end = run.bytes + run.size;
        std::size_t filled = 0;
        do {
            const std::size_t byte = *header++;
            std::memcpy(&steps[filled], &table.steps[byte * 8], most_steps);
            std::memcpy(&steps[capacity + filled], place++, most_steps);
            filled += table.counts[byte];
        } while (header != end && filled <= capacity - most_steps && table.counts[*header] != 0);
        count = filled;
        return static_cast<std::uint32_t>(header - run.bytes);
    }

    /// Where a step's header lies in the capture, from `base`.
    static std::uint8_t place_of(const std::uint8_t* step) { return step[capacity]; }

    /// The steps, and then their places.
    std::array<std::uint8_t, 2 * capacity> steps;
    std::uint64_t base;
    std::size_t count;
};

}  // namespace braid::coresight::etm3
