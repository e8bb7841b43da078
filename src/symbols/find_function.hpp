#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace braid::symbols {

/// The link-time address and the size of each function in an ELF file that goes by `name`: as the linker has
/// it, demangled, or demangled without its parameters. Clones count too, and `with_parts` so does what a
/// compiler splits off, such as `name.cold`. Throws Error.
std::vector<std::pair<std::uint64_t, std::uint64_t>> find_function(const std::string& path,
                                                                   const std::string& name, bool with_parts);

}  // namespace braid::symbols
