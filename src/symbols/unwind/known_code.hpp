#pragma once

#include "symbols/elf_file.hpp"
#include "symbols/unwind/frame_rule.hpp"

/// The code that compilers, linkers and C libraries leave without tables, and that is known by its place or
/// its instructions. Addresses are as linked.
namespace braid::symbols {

/// For the code that a signal's handler returns to.
FrameRule rule_of_signal_return(const ElfFile& file, std::uint64_t address, const Architecture& architecture);

/// For the next instruction of a thread, if that has no frame of its own yet or any more.
FrameRule rule_without_frame(const ElfFile& file, std::uint64_t address, const Architecture& architecture);

/// Whether the address is among the few instructions with which a program or the dynamic loader starts.
bool is_at_entry_point(const ElfFile& file, std::uint64_t address);

}  // namespace braid::symbols
