#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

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
    explicit SymbolTable(const ElfFile& file);
    /// From symbols in any order.
    explicit SymbolTable(const std::vector<Symbol>& symbols);
    /// From the lines of /proc/kallsyms or a System.map.
    static SymbolTable from_kallsyms(std::string_view text);

    const std::vector<Symbol>& all() const { return symbols_; }  ///< In order of address.
    const Symbol* find(std::uint64_t address) const;
    /// Knows every name of an address, and not only the one that `find` gives.
    std::optional<std::uint64_t> address_of(std::string_view linker_name) const;

    /// The demangled name, which is cached: call this from one thread at a time.
    std::string_view name(const Symbol& symbol) const;

private:
    struct Candidate;
    void choose(std::vector<Candidate> candidates);

    std::vector<Symbol> symbols_;
    std::vector<Symbol> aliases_;
    mutable std::unordered_map<std::uint64_t, std::string> demangled_;
};

/// A C++ name as written in source; any other name unchanged.
std::string demangle(std::string_view linker_name);

}  // namespace braid::symbols
