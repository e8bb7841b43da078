#pragma once

#include "symbols/elf_file.hpp"

namespace braid::symbols {

/// A function's code in one place: on its own, or inlined into another.
struct FunctionCopy {
    /// The same for the copies that one unit has of one function.
    const void* origin = nullptr;
    /// Without a linkage name, which C and static functions may lack, it is as the source has it.
    std::string name;
    bool has_linkage_name = false;
    bool is_inlined = false;
    /// GCC split it off the function and inlined it back, so to enter it is no call.
    bool is_later_part = false;
    /// Where it is defined.
    std::string path;
    unsigned line = 0;
    /// As linked. The ranges exclude their ends, and an inlined copy may have none.
    std::uint64_t entry = 0;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
};

/// From DWARF. Each comes before those that are inlined into it.
std::vector<FunctionCopy> find_function_copies(const ElfFile& file);

}  // namespace braid::symbols
