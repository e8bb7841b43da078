#pragma once

#include <functional>
#include <tuple>
#include <unordered_map>

#include "symbols/elf_file.hpp"
#include "symbols/symbol_table.hpp"

namespace braid::symbols {

/// The code of an Arm kernel module, laid out and with its branches relocated as the kernel would.
class LoadedModule {
public:
    /// Gives the address of one of the kernel's symbols, or 0.
    using Lookup = std::function<std::uint64_t(std::string_view)>;

    /// Where the trace says that functions or sections were, as offsets from the base.
    using Anchors = std::unordered_map<std::string_view, std::uint64_t>;

    LoadedModule(const ElfFile& file, std::uint64_t base, const Anchors& anchors, const Lookup& find_symbol);

    /// False if some code is left out because its place is not known.
    bool is_whole() const { return is_whole_; }

    /// By offset from the base.
    const std::vector<Symbol>& functions() const { return functions_; }

    /// The bounds of the readable or unreadable code around `offset`, and the former's bytes. A branch whose
    /// target is not known is unreadable, since following it would go astray.
    std::tuple<std::uint64_t, std::uint64_t, Bytes> around(std::uint64_t offset) const;

private:
    void lay_out(const ElfFile& file, const std::vector<std::optional<std::uint64_t>>& anchored);
    void relocate(const ElfFile& file, const Section& table, std::uint64_t base, const Lookup& find_symbol);
    bool patch_branch(unsigned machine, unsigned type, std::uint64_t place, std::uint64_t distance);

    std::vector<std::uint8_t> code_;
    std::vector<std::optional<std::uint64_t>> places_;  ///< By section number
    std::vector<Symbol> functions_;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> holes_;  ///< The start and end of each
    bool is_whole_ = true;
};

}  // namespace braid::symbols
