#include "symbols/function_copies.hpp"

#include <optional>

#include "symbols/dwarf_file.hpp"

namespace braid::symbols {
namespace {

class CopyFinder {
public:
    explicit CopyFinder(const ElfFile& file) : dwarf_(file), libdw_(dwarf_.libdw) {}

    std::vector<FunctionCopy> find() {
        for (Dwarf_Die unit : dwarf_.units()) {
            search(unit, 0);
        }
        return std::move(copies_);
    }

private:
    /// A damaged file may nest without end.
    static constexpr int deepest_scope = 256;

    void search(Dwarf_Die& parent, int depth) {
        Dwarf_Die entry;
        if (depth == deepest_scope || libdw_.dwarf_child(&parent, &entry) != 0) return;
        do {
            const int tag = libdw_.dwarf_tag(&entry);
            if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
                add(entry, tag == DW_TAG_inlined_subroutine);
            search(entry, depth + 1);
        } while (libdw_.dwarf_siblingof(&entry, &entry) == 0);
    }

    /// libdw's own function for this refuses DWARF 5's file 0, which Clang uses.
    std::optional<std::string> declaring_file(Dwarf_Die& entry) const {
        Dwarf_Attribute attribute;
        Dwarf_Word index = 0;
        Dwarf_Die unit;
        Dwarf_Files* files = nullptr;
        if (libdw_.dwarf_formudata(libdw_.dwarf_attr_integrate(&entry, DW_AT_decl_file, &attribute),
                                   &index) != 0 ||
            !libdw_.dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ||
            libdw_.dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
            return std::nullopt;
        const char* name = libdw_.dwarf_filesrc(files, index, nullptr, nullptr);
        return name ? std::optional(dwarf_.path_of(unit, name)) : std::nullopt;
    }

    void add(Dwarf_Die& entry, bool is_inlined) {
        FunctionCopy copy{.is_inlined = is_inlined, .ranges = dwarf_.ranges_of(entry)};
        Dwarf_Addr start = 0;
        if (libdw_.dwarf_entrypc(&entry, &start) != 0)
            start = copy.ranges.empty() ? 0 : copy.ranges.front().first;
        if (!dwarf_.is_in_code(start)) return;
        copy.entry = start;

        const char* linkage_name = dwarf_.linkage_name(entry);
        const char* name = linkage_name ? linkage_name : dwarf_.text(entry, DW_AT_name);
        const Dwarf_Word line = dwarf_.number(entry, DW_AT_decl_line);
        std::optional<std::string> path = declaring_file(entry);
        if (!name || !path || line == 0 || line > INT32_MAX) return;
        copy.origin = dwarf_.follow(entry, DW_AT_abstract_origin).addr;
        copy.name = name;
        copy.has_linkage_name = linkage_name != nullptr;
        copy.path = std::move(*path);
        copy.line = static_cast<unsigned>(line);
        copy.is_later_part = is_inlined && dwarf_.is_later_part(entry);
        copies_.push_back(std::move(copy));
    }

    DwarfFile dwarf_;
    const Libdw& libdw_;
    std::vector<FunctionCopy> copies_;
};

}  // namespace

std::vector<FunctionCopy> find_function_copies(const ElfFile& file) {
    return CopyFinder(file).find();
}

}  // namespace braid::symbols
