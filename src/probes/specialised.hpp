#pragma once

#include "probes/code_file.hpp"

namespace braid::probes {

enum class Specialised : std::uint8_t { no, perhaps, yes };

/// Whether the compiler has dropped, split or reordered the function's arguments. GCC renames such a
/// function. LLVM mostly does not, so only DWARF can tell.
Specialised is_specialised(CodeFile& file, const CodeRange& function);

}  // namespace braid::probes
