#pragma once

#include <cstdint>

/// An inlined function that has no copy of its own has a key in place of its start, unless its name is enough
/// to tell it from all others. No code has such an address: the highest two bits are 0 and 1.
namespace braid::symbols {

inline std::uint64_t declaration_key(std::uint64_t hash) {
    return hash >> 2 | std::uint64_t{1} << 62;
}

inline bool is_declaration_key(std::uint64_t start) {
    return start >> 62 == 1;
}

}  // namespace braid::symbols
