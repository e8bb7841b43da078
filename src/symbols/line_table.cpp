#include "symbols/line_table.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/sort_stably.hpp"
#include "symbols/dwarf_file.hpp"
#include "symbols/line_program.hpp"

namespace braid::symbols {
namespace {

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
    const DwarfFile dwarf(file);
    const Libdw& libdw = dwarf.libdw;
    const Bytes programs = line_programs(file);
    std::set<Dwarf_Word> seen;
    for (Dwarf_Die unit : dwarf.units()) {
        Dwarf_Attribute attribute;
        Dwarf_Word offset = 0;
        Dwarf_Files* files = nullptr;
        if (libdw.dwarf_formudata(libdw.dwarf_attr(&unit, DW_AT_stmt_list, &attribute), &offset) != 0 ||
            offset >= programs.size() || !seen.insert(offset).second ||
            libdw.dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
            continue;
        }
        std::unordered_map<const char*, const std::string*> names;
        for (const LineSequence& sequence :
             run_line_program(ByteReader(programs.subspan(offset), file.byte_order()))) {
            if (!dwarf.is_in_code(sequence.front().address)) continue;
            for (std::size_t index = 0; index + 1 < sequence.size(); ++index) {
                const LineState& state = sequence[index];
                const char* name = libdw.dwarf_filesrc(files, state.file, nullptr, nullptr);
                if (state.line == 0 || state.line > INT32_MAX || !name ||
                    state.address >= sequence.back().address)
                    continue;
                const std::string*& path = names[name];
                if (!path) path = &*paths_.insert(dwarf.path_of(unit, name)).first;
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
