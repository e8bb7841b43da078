#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/elf_file.hpp"
#include "symbols/late_library.hpp"

namespace braid::symbols {

struct Libdw : LateLibrary {
    Libdw() : LateLibrary("libdw.so.1", "reading source lines", "libdw1") {}

    BRAID_LATE_FUNCTION(dwarf_attr);
    BRAID_LATE_FUNCTION(dwarf_attr_integrate);
    BRAID_LATE_FUNCTION(dwarf_begin_elf);
    BRAID_LATE_FUNCTION(dwarf_child);
    BRAID_LATE_FUNCTION(dwarf_cu_die);
    BRAID_LATE_FUNCTION(dwarf_end);
    BRAID_LATE_FUNCTION(dwarf_entrypc);
    BRAID_LATE_FUNCTION(dwarf_filesrc);
    BRAID_LATE_FUNCTION(dwarf_formref_die);
    BRAID_LATE_FUNCTION(dwarf_formstring);
    BRAID_LATE_FUNCTION(dwarf_formudata);
    BRAID_LATE_FUNCTION(dwarf_get_units);
    BRAID_LATE_FUNCTION(dwarf_getsrcfiles);
    BRAID_LATE_FUNCTION(dwarf_ranges);
    BRAID_LATE_FUNCTION(dwarf_siblingof);
    BRAID_LATE_FUNCTION(dwarf_tag);
};

/// The debugging information of an ELF file, which must outlive this.
class DwarfFile {
public:
    explicit DwarfFile(const ElfFile& file);

    /// Those that can have code. Empty for a file without DWARF.
    std::vector<Dwarf_Die> units() const;
    /// `name` is one of the unit's source files.
    std::string path_of(Dwarf_Die& unit, const char* name) const;
    /// False for what the linker dropped.
    bool is_in_code(std::uint64_t address) const;

    const Libdw& libdw;

private:
    const ElfFile& file_;
    std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_;
};

}  // namespace braid::symbols
