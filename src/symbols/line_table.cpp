#include "symbols/line_table.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <unordered_map>

#include "base/sort_stably.hpp"
#include "symbols/late_library.hpp"
#include "symbols/line_program.hpp"

namespace braid::symbols {
namespace {

struct Libdw : LateLibrary {
    Libdw() : LateLibrary("libdw.so.1", "reading source lines", "libdw1") {}

    BRAID_LATE_FUNCTION(dwarf_attr);
    BRAID_LATE_FUNCTION(dwarf_begin_elf);
    BRAID_LATE_FUNCTION(dwarf_end);
    BRAID_LATE_FUNCTION(dwarf_filesrc);
    BRAID_LATE_FUNCTION(dwarf_formstring);
    BRAID_LATE_FUNCTION(dwarf_formudata);
    BRAID_LATE_FUNCTION(dwarf_get_units);
    BRAID_LATE_FUNCTION(dwarf_getsrcfiles);
    BRAID_LATE_FUNCTION(dwarf_tag);
};

bool is_in_code(const ElfFile& file, std::uint64_t address) {
    // The lines of functions that the linker dropped start at 0 or 1.
    return address > 1 && std::ranges::any_of(file.segments(), [&](const Segment& segment) {
               return segment.executable && address - segment.address < segment.memory_size;
           });
}

/// Through libelf, in which libdw has decompressed it.
Bytes line_programs(const ElfFile& file) {
    const Section* section = file.find_section(".debug_line");
    if (!section) section = file.find_section(".zdebug_line");
    const Elf_Data* data =
        section ? elf_getdata(elf_getscn(file.handle(), section->number), nullptr) : nullptr;
    return data && data->d_buf ? Bytes(static_cast<const std::uint8_t*>(data->d_buf), data->d_size) : Bytes();
}

}  // namespace

LineTable::LineTable(const ElfFile& file) {
    static const Libdw libdw;
    const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
        libdw.dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr), libdw.dwarf_end);
    const Bytes programs = line_programs(file);
    std::set<Dwarf_Word> seen;
    Dwarf_Die unit;
    for (Dwarf_CU* next = nullptr;
         dwarf && libdw.dwarf_get_units(dwarf.get(), next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
        Dwarf_Attribute attribute;
        Dwarf_Word offset = 0;
        Dwarf_Files* files = nullptr;
        if (libdw.dwarf_formudata(libdw.dwarf_attr(&unit, DW_AT_stmt_list, &attribute), &offset) != 0 ||
            offset >= programs.size() || libdw.dwarf_tag(&unit) == DW_TAG_type_unit ||
            libdw.dwarf_tag(&unit) == DW_TAG_partial_unit || !seen.insert(offset).second ||
            libdw.dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
            continue;
        }
        const char* folder = libdw.dwarf_formstring(libdw.dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
        std::unordered_map<const char*, const std::string*> names;
        for (const LineSequence& sequence :
             run_line_program(ByteReader(programs.subspan(offset), file.byte_order()))) {
            if (!is_in_code(file, sequence.front().address)) continue;
            for (std::size_t index = 0; index + 1 < sequence.size(); ++index) {
                const LineState& state = sequence[index];
                const char* name = libdw.dwarf_filesrc(files, state.file, nullptr, nullptr);
                if (state.line == 0 || state.line > INT32_MAX || !name ||
                    state.address >= sequence.back().address)
                    continue;
                const std::string*& path = names[name];
                if (!path) {
                    const bool is_relative = name[0] != '/' && folder && folder[0] == '/';
                    path = &*paths_.insert(is_relative ? std::string(folder) + "/" + name : name).first;
                }
                rows_.push_back({state.address, std::max(state.address, sequence[index + 1].address), path,
                                 static_cast<unsigned>(state.line), state.is_statement});
            }
        }
    }
    sort_stably(rows_, &Row::start);
}

const LineTable::Row* LineTable::find(std::uint64_t address) const {
    const auto after = std::ranges::upper_bound(rows_, address, {}, &Row::start);
    return after != rows_.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

}  // namespace braid::symbols
