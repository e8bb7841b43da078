#include "symbols/line_table.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <unordered_map>

#include "base/sort_stably.hpp"

namespace braid::symbols {
namespace {

bool is_in_code(const ElfFile& file, std::uint64_t address) {
    // The lines of functions that the linker dropped start at 0.
    return address != 0 && std::ranges::any_of(file.segments(), [&](const Segment& segment) {
               return segment.executable && address - segment.address < segment.memory_size;
           });
}

/// The ranges that a unit says it has code in. Rows outside them are of functions that were dropped.
std::vector<std::pair<Dwarf_Addr, Dwarf_Addr>> code_of_unit(const ElfFile& file, Dwarf_Die& unit) {
    std::vector<std::pair<Dwarf_Addr, Dwarf_Addr>> ranges;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;) {
        if (start > 1 && is_in_code(file, start)) ranges.emplace_back(start, end);
    }
    std::ranges::sort(ranges);
    return ranges;
}

}  // namespace

LineTable::LineTable(const ElfFile& file) {
    const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
        dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr), dwarf_end);
    Dwarf_Die unit;
    for (Dwarf_CU* next = nullptr;
         dwarf && dwarf_get_units(dwarf.get(), next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
        Dwarf_Lines* lines = nullptr;
        std::size_t count = 0;
        if (dwarf_getsrclines(&unit, &lines, &count) != 0) continue;
        const auto ranges = code_of_unit(file, unit);
        Dwarf_Attribute attribute;
        const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
        std::unordered_map<const char*, const std::string*> names;
        for (std::size_t index = 0; index + 1 < count; ++index) {
            Dwarf_Line* line = dwarf_onesrcline(lines, index);
            Row row;
            int number = 0;
            bool ends_sequence = false;
            dwarf_lineendsequence(line, &ends_sequence);
            dwarf_lineaddr(line, &row.start);
            dwarf_lineaddr(dwarf_onesrcline(lines, index + 1), &row.end);
            dwarf_lineno(line, &number);
            dwarf_linebeginstatement(line, &row.is_statement);
            const char* name = dwarf_linesrc(line, nullptr, nullptr);
            const auto after = std::ranges::upper_bound(ranges, std::pair(row.start, ~Dwarf_Addr{0}));
            if (ends_sequence || number <= 0 || !name || after == ranges.begin() ||
                row.start >= after[-1].second)
                continue;
            const std::string*& path = names[name];
            if (!path) {
                const bool is_relative = name[0] != '/' && folder && folder[0] == '/';
                path = &*paths_.insert(is_relative ? std::string(folder) + "/" + name : name).first;
            }
            row.end = std::clamp(row.end, row.start, after[-1].second);
            row.path = path;
            row.line = number;
            rows_.push_back(row);
        }
    }
    sort_stably(rows_, &Row::start);
}

const LineTable::Row* LineTable::find(std::uint64_t address) const {
    const auto after = std::ranges::upper_bound(rows_, address, {}, &Row::start);
    return after != rows_.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

}  // namespace braid::symbols
