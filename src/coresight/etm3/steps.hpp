#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "base/bytes.hpp"
#include "coresight/etm3/parser.hpp"
#include "coresight/follower/outcomes.hpp"
#include "coresight/optimizer.hpp"

// A step is one instruction, with the cycles since the one before. A row of P-headers is spread into steps
// first, so that following them takes no branch that depends on where a packet ends.

namespace braid::coresight::etm3 {

struct Step {
    bool taken() const { return mark & 1; }

    std::uint8_t cycles;
    std::uint8_t mark;
};

/// What every header adds to a row. Headers are even, so each has two places in a table of eight-byte words.
template <bool cycle_accurate>
struct StepTable {
    static constexpr std::size_t most_steps = cycle_accurate ? 8 : 16;
    static constexpr std::int32_t no_header = 1 << 16;

    constexpr StepTable() {
        costs.fill(no_header);
        for (unsigned header = 0x80; header < counts.size(); header += 2) {
            const AtomHeader atoms = read_atom_header(header, cycle_accurate);
            if (!atoms.valid) continue;
            counts[header] = atoms.count;
            costs[header] = std::max({atoms.count, atoms.cycles, std::uint8_t{1}});
            kept[header * 4].cycles = atoms.count == 0 ? 0xff : 0;
            for (unsigned index = 0; index < most_steps; ++index) {
                kept[header * 4 + index % 8].mark = 0xfe;
                steps[index / 8][header * 4 + index % 8] = {
                    atoms.cycles_before(index),
                    static_cast<std::uint8_t>((atoms.outcomes >> index & 1) | (index < 8) << 1)};
            }
        }
    }

    bool is_header(std::size_t byte) const { return costs[byte] != no_header; }

    alignas(16) std::array<std::array<Step, 256 * 4>, most_steps / 8> steps{};
    /// A mask for what goes on to the next steps: the header's number, and its cycles if it has no
    /// instruction.
    alignas(16) std::array<Step, 256 * 4> kept{};
    std::array<std::size_t, 256> counts{};
    /// What it takes of a row's capacity. A byte that is no P-header, or is a reserved one, never fits.
    std::array<std::int32_t, 256> costs{};
};

/// GCC 12 exports a variable template whatever -fvisibility says.
template <bool cycle_accurate>
[[gnu::visibility("hidden")]] inline constexpr StepTable<cycle_accurate> step_table;

struct Steps {
    /// In steps, and also in cycles, which must fit a step's byte.
    static constexpr std::size_t capacity = 240;

    /// Takes the P-headers from `index` on, of which there is at least one, and returns where it stopped.
    template <bool cycle_accurate>
    std::uint32_t spread(const Run& run, std::uint32_t index) {
        using Eight [[gnu::vector_size(16), gnu::may_alias]] = std::uint8_t;
        const auto* tables = &step_table<cycle_accurate>;
        BRAID_HIDE_FROM_OPTIMIZER(tables);  // Or GCC spends a register on each of them
        const auto& table = *tables;
        const auto eight_at = [](const auto& all, std::size_t header) {
            return *reinterpret_cast<const Eight*>(&all[header * 4]);
        };
        places = MarkPlaces(run, index);
        const std::ptrdiff_t most = std::min<std::uint32_t>(run.size - index, MarkPlaces::longest_stretch);
        const std::uint8_t* limit = run.bytes + index + most;
        BRAID_HIDE_FROM_OPTIMIZER(limit);  // Or GCC peels the first header, and loads the others twice
        std::ptrdiff_t place = -most;
        std::size_t filled = 0;
        std::int32_t room = capacity;
        Eight sums{};
        do {
            const std::size_t header = limit[place];
            room -= table.costs[header];
            if (room < 0) break;
            for (std::size_t part = 0; part < table.steps.size(); ++part) {
                sums += eight_at(table.steps[part], header);
                std::memcpy(&steps[filled + part * 8], &sums, sizeof sums);
                sums &= eight_at(table.kept, header);
            }
            filled += table.counts[header];
        } while (++place != 0);
        const std::size_t used = most + place;
        count = filled;
        idle_cycles = sums[0];
        last_offset = places.offset(2 * used);
        return index + static_cast<std::uint32_t>(used);
    }

    const Step* begin() const { return steps.data(); }
    const Step* end() const { return steps.data() + count; }

    std::array<Step, capacity + 16> steps;
    MarkPlaces places;
    std::size_t count;
    /// After the last step, up to the header at `last_offset`.
    std::uint32_t idle_cycles;
    std::uint64_t last_offset;
};

}  // namespace braid::coresight::etm3
