#pragma once

#include "symbols/elf_file.hpp"
#include "symbols/unwind/frame_rule.hpp"

struct Dwarf_CFI_s;

namespace braid::symbols {

/// DWARF's call frame information in one section of a file, which must outlive this.
class CallFrames {
public:
    enum class Table : std::uint8_t { eh_frame, debug_frame };

    /// Loads libdw, or throws an Error that names its package.
    static void load_library();

    /// Throws as `load_library` does.
    CallFrames(const ElfFile& file, Table table);

    /// `address` is as linked.
    FrameRule rule_at(std::uint64_t address, const Architecture& architecture) const;

private:
    std::shared_ptr<Dwarf_CFI_s> frames_;
};

}  // namespace braid::symbols
