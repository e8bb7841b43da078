#pragma once

#include "formats/perf/sideband.hpp"

namespace braid::perf {

/// Where the code of kernel modules lay, which their mappings do not say: the kernel may put tables of its
/// own first.
class ModulePlaces {
public:
    ModulePlaces(const Header& header, formats::Context& context) : header_(header), context_(context) {}

    /// Says where one of the kernel's symbols was, which tells a kallsyms of another boot apart.
    void anchor_kernel(std::string_view symbol, std::uint64_t address);
    /// Supplies the module's binary with symbols whose places are known, if there are any.
    void supply(const process::Mapping& module);

private:
    symbols::SymbolTable read_kallsyms();

    const Header& header_;
    formats::Context& context_;
    std::string kernel_symbol_;
    std::uint64_t kernel_address_ = 0;
    std::optional<SavedSymbols> saved_;
    symbols::SymbolTable kallsyms_;
};

}  // namespace braid::perf
