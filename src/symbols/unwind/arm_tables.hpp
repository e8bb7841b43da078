#pragma once

#include "symbols/elf_file.hpp"
#include "symbols/unwind/frame_rule.hpp"

namespace braid::symbols {

/// From 32-bit Arm's `.ARM.exidx`, which describes a function only between its prologue and its epilogue.
FrameRule rule_from_arm_tables(const ElfFile& file, std::uint64_t address);

}  // namespace braid::symbols
