#pragma once

#include "symbols/elf_file.hpp"
#include "symbols/unwind/frame_rule.hpp"

struct Dwarf;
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
    CallFrames(const CallFrames&) = delete;
    CallFrames& operator=(const CallFrames&) = delete;
    ~CallFrames();

    /// `address` is as linked.
    FrameRule rule_at(std::uint64_t address, const Architecture& architecture) const;

private:
    /// Only for `.debug_frame`, and then it owns `frames_`.
    Dwarf* dwarf_ = nullptr;
    Dwarf_CFI_s* frames_ = nullptr;
};

}  // namespace braid::symbols
