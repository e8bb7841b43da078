#pragma once

#include <vector>

#include "base/byte_reader.hpp"

namespace braid::symbols {

struct LineState {
    std::uint64_t address = 0;
    std::uint64_t file = 1;
    std::uint64_t line = 1;
    bool is_statement = false;
};

/// Rows in rising order. The last one only marks the end.
using LineSequence = std::vector<LineState>;

/// Runs one unit's line program (DWARF 5, section 6.2), up to any damage. libdw does too, but it merges the
/// sequences by address, which mixes those of functions that the linker dropped into real code.
std::vector<LineSequence> run_line_program(ByteReader unit);

}  // namespace braid::symbols
