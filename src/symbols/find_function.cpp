#include "symbols/find_function.hpp"

#include "symbols/elf_file.hpp"
#include "symbols/symbol_table.hpp"

namespace braid::symbols {

std::vector<std::pair<std::uint64_t, std::uint64_t>> find_function(const std::string& path,
                                                                   const std::string& name, bool with_parts) {
    const ElfFile file(path);
    const SymbolTable table(file);
    const std::optional<std::uint64_t> by_alias = table.address_of(name);
    std::vector<std::pair<std::uint64_t, std::uint64_t>> found;
    for (const Symbol& symbol : table.all()) {
        const bool is_part = symbol.linker_name.find(".cold") != std::string_view::npos ||
                             symbol.linker_name.find(".part.") != std::string_view::npos;
        if (is_part && !with_parts && symbol.address != by_alias) continue;
        const std::string whole = demangle(symbol.linker_name.substr(0, symbol.linker_name.find('.')));
        if (symbol.address == by_alias || whole == name || whole.starts_with(name + "("))
            found.emplace_back(symbol.address, symbol.size);
    }
    return found;
}

}  // namespace braid::symbols
