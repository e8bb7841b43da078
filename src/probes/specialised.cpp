#include "probes/specialised.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/scan.hpp"
#include "symbols/dwarf_file.hpp"

namespace braid::probes {
namespace {

bool names_llvm(std::string_view producer) {
    return contains(producer, "clang") || contains(producer, "rustc");
}

bool has_llvm_code(const symbols::ElfFile* file) {
    const symbols::Section* comment = file ? file->find_section(".comment") : nullptr;
    return comment && names_llvm(as_text(comment->bytes));
}

bool entry_holds(const symbols::DwarfFile& dwarf, Dwarf_Die& entry, std::uint64_t address) {
    return std::ranges::any_of(dwarf.ranges_of(entry), [&](const auto& range) {
        return address >= range.first && address < range.second;
    });
}

std::optional<Dwarf_Die> find_subprogram(const symbols::DwarfFile& dwarf, Dwarf_Die parent,
                                         std::uint64_t address, int depth) {
    // A damaged file may nest without end.
    constexpr int deepest = 64;
    Dwarf_Die entry;
    if (depth == deepest || dwarf.libdw.dwarf_child(&parent, &entry) != 0) return std::nullopt;
    do {
        if (dwarf.libdw.dwarf_tag(&entry) == DW_TAG_subprogram && entry_holds(dwarf, entry, address))
            return entry;
        if (const auto found = find_subprogram(dwarf, entry, address, depth + 1)) return found;
    } while (dwarf.libdw.dwarf_siblingof(&entry, &entry) == 0);
    return std::nullopt;
}

/// LLVM leaves no mark where it passes what a pointer leads to, but the pointer then has no location. False
/// too if no parameter is described, as with `-g1`.
bool locates_all_parameters(const symbols::Libdw& libdw, Dwarf_Die function) {
    Dwarf_Die entry;
    if (libdw.dwarf_child(&function, &entry) != 0) return false;
    bool has_any = false;
    do {
        if (libdw.dwarf_tag(&entry) != DW_TAG_formal_parameter) continue;
        Dwarf_Attribute location;
        if (!libdw.dwarf_attr(&entry, DW_AT_location, &location)) return false;
        has_any = true;
    } while (libdw.dwarf_siblingof(&entry, &entry) == 0);
    return has_any;
}

Specialised ask_dwarf(const symbols::ElfFile& file, std::uint64_t address) {
    const symbols::DwarfFile dwarf(file);
    for (Dwarf_Die& skeleton : dwarf.units()) {
        if (!entry_holds(dwarf, skeleton, address)) continue;
        Dwarf_Die unit = dwarf.whole_unit(skeleton);
        const char* producer = dwarf.text(unit, DW_AT_producer);
        if (producer && !names_llvm(producer)) return Specialised::no;
        std::optional<Dwarf_Die> function = find_subprogram(dwarf, unit, address, 0);
        if (!function) continue;
        if (dwarf.number(*function, DW_AT_calling_convention) == DW_CC_nocall) return Specialised::yes;
        return locates_all_parameters(dwarf.libdw, *function) ? Specialised::no : Specialised::perhaps;
    }
    return Specialised::perhaps;
}

}  // namespace

Specialised is_specialised(CodeFile& file, const CodeRange& function) {
    if (std::ranges::any_of(std::array{".constprop.", ".isra.", ".part.", ".specialized."},
                            [&](const char* mark) { return contains(function.name, mark); }))
        return Specialised::yes;
    if (!function.is_local) return Specialised::no;
    const symbols::ElfFile* debug_file = file.debug_file();
    if (!has_llvm_code(&file.elf()) && !has_llvm_code(debug_file)) return Specialised::no;
    try {
        return debug_file ? ask_dwarf(*debug_file, function.begin) : Specialised::perhaps;
    } catch (const Error&) {
        // libdw is not installed.
        return Specialised::perhaps;
    }
}

}  // namespace braid::probes
