#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "symbols/declarations.hpp"
#include "symbols/dwarf_file.hpp"
#include "symbols/named_code.hpp"
#include "symbols/symbol_table.hpp"

namespace braid::symbols {

/// Finds what was inlined at an address. It reads only the units of DWARF that it is asked about.
class InlinedCalls {
public:
    /// Both must outlive this. Throws Error without libdw.
    InlinedCalls(const ElfFile& file, const SymbolTable& symbols);

    /// For a file that `dwz` has moved parts out of; see DwarfFile::missing_supplement.
    DwarfFile& dwarf() { return dwarf_; }

    /// Innermost first, without the function that holds them all. A `start` may be a declaration_key.
    std::vector<InlinedFunction> find(std::uint64_t address);

private:
    struct Range {
        std::uint64_t start = 0;
        std::uint64_t end = 0;
        /// Of a unit, a function or a call.
        std::size_t index = 0;
    };

    struct Function {
        Dwarf_Die entry{};
        /// Each call comes before those that are inlined into it.
        std::vector<Dwarf_Die> calls;
        std::vector<Range> call_ranges;
    };

    struct Unit {
        Dwarf_Die entry{};
        bool is_read = false;
        std::deque<Function> functions;
        std::vector<Range> function_ranges;
    };

    static const Range* range_at(const std::vector<Range>& ranges, std::uint64_t address);
    bool add_ranges(Dwarf_Die& entry, std::size_t index, std::vector<Range>& ranges) const;
    void read_scope(Unit& unit, Dwarf_Die& scope, Function* function, int depth);
    Function* function_at(std::uint64_t address);
    std::optional<std::uint64_t> own_copy(Dwarf_Die& call, std::string_view name, bool is_linker_name);
    const InlinedFunction& describe(Dwarf_Die& call);

    DwarfFile dwarf_;
    const SymbolTable& symbols_;
    std::vector<Unit> units_;
    std::vector<Range> unit_ranges_;
    Declarations declarations_{dwarf_};
    /// By declaration.
    std::unordered_map<const void*, InlinedFunction> described_;
    std::unordered_multimap<std::string_view, std::uint64_t> starts_by_name_;
};

}  // namespace braid::symbols
