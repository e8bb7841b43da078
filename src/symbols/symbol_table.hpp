#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "symbols/demangle.hpp"

namespace braid::symbols {

class ElfFile;

struct Symbol {
    std::uint64_t address = 0;  ///< Of the first instruction, so without Arm's Thumb bit.
    std::uint64_t size = 0;
    std::string_view linker_name;
};

/// Functions by link-time address. For a file offset, go through ElfFile::address_of.
/// Names are views into the file or text that the table was made from.
class SymbolTable {
public:
    SymbolTable() = default;
    /// From .symtab and .dynsym. Of several names for one address, the most public is kept.
    /// `separate` has the .symtab that was stripped from `file`.
    explicit SymbolTable(const ElfFile& file, const ElfFile* separate = nullptr);
    /// From symbols in any order.
    explicit SymbolTable(const std::vector<Symbol>& symbols);
    /// From the lines of /proc/kallsyms or a System.map. A line of the type `-` only ends the symbol before
    /// it.
    static SymbolTable from_kallsyms(std::string_view text);

    const std::vector<Symbol>& all() const { return symbols_; }  ///< In order of address.
    const Symbol* find(std::uint64_t address) const;
    /// Knows every name of an address, and not only the one that `find` gives.
    std::optional<std::uint64_t> address_of(std::string_view linker_name) const;

    /// The demangled name, which is cached: call this from one thread at a time.
    std::string_view name(const Symbol& symbol) const;
    Languages languages() const { return languages_; }

private:
    struct Candidate;
    void collect(const ElfFile& file, const ElfFile& holder, std::uint32_t type,
                 std::vector<Candidate>& candidates);
    void choose(std::vector<Candidate> candidates);

    std::vector<Symbol> symbols_;
    std::vector<Symbol> aliases_;
    Languages languages_;
    mutable std::unordered_map<std::uint64_t, std::string> demangled_;
};

}  // namespace braid::symbols
