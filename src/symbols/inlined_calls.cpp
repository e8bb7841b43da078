#include "symbols/inlined_calls.hpp"

#include <algorithm>
#include <utility>

namespace braid::symbols {
namespace {

/// A damaged file may nest without end.
constexpr int deepest_nesting = 256;

bool may_hold_functions(int tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type;
}

}  // namespace

InlinedCalls::InlinedCalls(const ElfFile& file, const SymbolTable& symbols)
    : dwarf_(file), symbols_(symbols) {
    for (Dwarf_Die entry : dwarf_.units()) {
        if (add_ranges(entry, units_.size(), unit_ranges_)) units_.push_back({entry});
    }
    std::ranges::sort(unit_ranges_, {}, &Range::start);
}

const InlinedCalls::Range* InlinedCalls::range_at(const std::vector<Range>& ranges, std::uint64_t address) {
    const auto after = std::ranges::upper_bound(ranges, address, {}, &Range::start);
    return after != ranges.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

bool InlinedCalls::add_ranges(Dwarf_Die& entry, std::size_t index, std::vector<Range>& ranges) const {
    const std::size_t count = ranges.size();
    for (const auto& [start, end] : dwarf_.ranges_of(entry)) {
        if (start < end) ranges.push_back({start, end, index});
    }
    return ranges.size() != count;
}

void InlinedCalls::read_scope(Unit& unit, Dwarf_Die& scope, Function* function, int depth) {
    const Libdw& libdw = dwarf_.libdw;
    Dwarf_Die entry;
    if (depth == deepest_nesting || libdw.dwarf_child(&scope, &entry) != 0) return;
    do {
        const int tag = libdw.dwarf_tag(&entry);
        if (tag == DW_TAG_subprogram) {
            const bool has_code = add_ranges(entry, unit.functions.size(), unit.function_ranges);
            read_scope(unit, entry, has_code ? &unit.functions.emplace_back(Function{entry}) : nullptr,
                       depth + 1);
        } else if (tag == DW_TAG_inlined_subroutine && function) {
            if (!dwarf_.is_later_part(entry) &&
                add_ranges(entry, function->calls.size(), function->call_ranges))
                function->calls.push_back(entry);
            read_scope(unit, entry, function, depth + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_module || tag == DW_TAG_try_block ||
                   tag == DW_TAG_catch_block) {
            read_scope(unit, entry, function, depth + 1);
        } else if (may_hold_functions(tag)) {
            read_scope(unit, entry, nullptr, depth + 1);
        }
    } while (libdw.dwarf_siblingof(&entry, &entry) == 0);
}

InlinedCalls::Function* InlinedCalls::function_at(std::uint64_t address) {
    const Range* in_unit = range_at(unit_ranges_, address);
    if (!in_unit) return nullptr;
    Unit& unit = units_[in_unit->index];
    if (!std::exchange(unit.is_read, true)) {
        Dwarf_Die whole = dwarf_.whole_unit(unit.entry);
        read_scope(unit, whole, nullptr, 0);
        std::ranges::sort(unit.function_ranges, {}, &Range::start);
    }
    const Range* in_function = range_at(unit.function_ranges, address);
    return in_function ? &unit.functions[in_function->index] : nullptr;
}

std::optional<std::uint64_t> InlinedCalls::own_copy(Dwarf_Die& call, std::string_view name,
                                                    bool is_linker_name) {
    if (starts_by_name_.empty()) {
        for (const Symbol& symbol : symbols_.all()) {
            starts_by_name_.emplace(symbol.linker_name, symbol.address);
        }
    }
    // Static functions of two files may share a name.
    std::optional<std::uint64_t> lowest;
    for (auto [each, end] = starts_by_name_.equal_range(name); each != end; ++each) {
        const bool is_global = is_linker_name && starts_by_name_.count(name) == 1 && dwarf_.is_external(call);
        Function* function = is_global ? nullptr : function_at(each->second);
        if (is_global || (function && dwarf_.number(function->entry, DW_AT_decl_line) ==
                                          dwarf_.number(call, DW_AT_decl_line)))
            lowest = std::min(lowest.value_or(UINT64_MAX), each->second);
    }
    return lowest;
}

const InlinedFunction& InlinedCalls::describe(Dwarf_Die& call) {
    const void* origin = dwarf_.follow(call, DW_AT_abstract_origin).addr;
    const auto [found, is_new] = described_.try_emplace(origin);
    InlinedFunction& function = found->second;
    if (!is_new) return function;
    const char* linker_name = dwarf_.linkage_name(call);
    const char* name = linker_name ? linker_name : dwarf_.text(call, DW_AT_name);
    if (!name) return function;
    const std::string prefix = linker_name ? "" : declarations_.prefix_of(call);
    function.name = linker_name ? demangle(name, symbols_.languages()) : prefix + name;
    if (prefix.empty()) function.start = own_copy(call, name, linker_name != nullptr);
    if (!function.start && !(linker_name && dwarf_.is_external(call)))
        function.start = declarations_.key_of(call, function.name);
    return function;
}

std::vector<InlinedFunction> InlinedCalls::find(std::uint64_t address) {
    std::vector<InlinedFunction> found;
    Function* function = function_at(address);
    if (!function) return found;
    std::size_t previous = SIZE_MAX;
    for (const Range& range : function->call_ranges) {
        if (address < range.start || address >= range.end ||
            std::exchange(previous, range.index) == range.index)
            continue;
        const InlinedFunction& inlined = describe(function->calls[range.index]);
        if (!inlined.name.empty()) found.push_back(inlined);
    }
    std::ranges::reverse(found);
    return found;
}

}  // namespace braid::symbols
