#pragma once

#include "symbols/elf_file.hpp"

/// Where a file's code lies, beyond what its symbols say.
namespace braid::symbols {

/// Where functions start, in order, according to .eh_frame_hdr, which survives stripping.
std::vector<std::uint64_t> unwind_starts(const ElfFile& file);

struct CodeRange {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
};

/// The code of each entry in .eh_frame, in order. Entries in an unusual encoding are left out.
std::vector<CodeRange> unwind_ranges(const ElfFile& file);

/// An entry of a procedure linkage table.
struct Stub {
    std::uint64_t address = 0;
    std::string_view linker_name;  ///< Of the function that it leads to
    std::uint64_t size = 0;
};

bool is_linkage_table(const Section& section);

/// In order of address. Knows the entries of AArch64, Arm and x86-64.
std::vector<Stub> find_stubs(const ElfFile& file);

}  // namespace braid::symbols
