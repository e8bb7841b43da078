#include "symbols/dwarf_file.hpp"

#include <algorithm>

namespace braid::symbols {
namespace {

const Libdw& load_libdw() {
    static const Libdw libdw;
    return libdw;
}

}  // namespace

DwarfFile::DwarfFile(const ElfFile& file)
    : libdw(load_libdw()),
      file_(file),
      dwarf_(libdw.dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr), libdw.dwarf_end) {}

std::vector<Dwarf_Die> DwarfFile::units() const {
    std::vector<Dwarf_Die> found;
    Dwarf_Die unit;
    for (Dwarf_CU* next = nullptr;
         dwarf_ && libdw.dwarf_get_units(dwarf_.get(), next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
        const int tag = libdw.dwarf_tag(&unit);
        if (tag != DW_TAG_type_unit && tag != DW_TAG_partial_unit) found.push_back(unit);
    }
    return found;
}

std::string DwarfFile::path_of(Dwarf_Die& unit, const char* name) const {
    Dwarf_Attribute attribute;
    const char* folder = libdw.dwarf_formstring(libdw.dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    return name[0] != '/' && folder && folder[0] == '/' ? std::string(folder) + "/" + name : name;
}

bool DwarfFile::is_in_code(std::uint64_t address) const {
    // Functions that the linker dropped start at 0 or 1.
    return address > 1 && std::ranges::any_of(file_.segments(), [&](const Segment& segment) {
               return segment.executable && address - segment.address < segment.memory_size;
           });
}

}  // namespace braid::symbols
