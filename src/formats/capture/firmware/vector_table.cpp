#include "formats/capture/firmware/vector_table.hpp"

#include <elf.h>

#include <algorithm>

#include "formats/capture/firmware/exceptions.hpp"

namespace braid::capture {
namespace {

constexpr std::size_t system_vectors = 16;

/// A vector is the address of a function, with the Thumb bit.
const symbols::Symbol* handler_at(const symbols::SymbolTable& table, std::uint32_t vector) {
    const symbols::Symbol* symbol = vector % 2 == 1 ? table.find(vector - 1) : nullptr;
    return symbol && symbol->address == vector - 1 ? symbol : nullptr;
}

/// Empty unless `address` holds a stack pointer and then the handlers of Reset, NMI and HardFault.
std::vector<std::uint32_t> vectors_at(const Images::Program& program, std::uint64_t address) {
    const Bytes bytes = program.file->bytes_at(address);
    std::vector<std::uint32_t> vectors;
    for (std::size_t number = 0; number < std::min(bytes.size() / 4, exception_limit); ++number) {
        const auto vector = load<std::uint32_t>(bytes.data() + 4 * number, program.file->byte_order());
        const bool is_handler = handler_at(program.table, vector) != nullptr;
        if (number == 0 && (vector == 0 || vector % 4 != 0)) return {};
        if (number == 1 && !is_handler) return {};
        // Vendors keep checksums in the reserved vectors.
        if (vector != 0 && !is_handler && number > 0 && (number <= 3 || number >= system_vectors)) break;
        vectors.push_back(vector);
    }
    if (vectors.size() < system_vectors) vectors.clear();
    return vectors;
}

/// Toolchains name it in many ways, but it always starts a section or has a symbol, and VTOR aligns it.
std::vector<std::uint32_t> find_vectors(const Images::Program& program,
                                        const std::vector<symbols::SymbolEntry>& symbols) {
    constexpr std::uint64_t alignment = 128;
    std::vector<std::uint64_t> places;
    for (const symbols::Section& section : program.file->sections()) {
        places.push_back(section.address);
    }
    for (const symbols::SymbolEntry& symbol : symbols) {
        places.push_back(symbol.value);
    }
    std::erase_if(places, [](std::uint64_t place) { return place % alignment != 0; });
    std::ranges::sort(places);
    places.erase(std::unique(places.begin(), places.end()), places.end());
    std::vector<std::uint32_t> first;
    for (const std::uint64_t place : places) {
        std::vector<std::uint32_t> vectors = vectors_at(program, place);
        if (!vectors.empty() && (program.file->entry() | 1) == vectors[1]) return vectors;
        if (first.empty()) first = std::move(vectors);
    }
    return first;
}

}  // namespace

std::vector<std::string> read_handler_names(const Images::Program& program) {
    const symbols::ElfFile& file = *program.file;
    const auto table = std::ranges::find(file.sections(), SHT_SYMTAB, &symbols::Section::type);
    if (file.machine() != EM_ARM || table == file.sections().end()) return {};
    const std::vector<symbols::SymbolEntry> symbols = file.symbols(*table);
    std::map<std::uint64_t, unsigned> name_counts;
    for (const symbols::SymbolEntry& symbol : symbols) {
        if (symbol.type == STT_FUNC) ++name_counts[symbol.value];
    }
    const std::vector<std::uint32_t> vectors = find_vectors(program, symbols);
    std::vector<std::string> names;
    for (const std::uint32_t vector : vectors) {
        const symbols::Symbol* handler = handler_at(program.table, vector);
        // A default handler has the names of all the interrupts that it stands in for.
        const bool is_default = name_counts[vector] > 1 && std::ranges::count(vectors, vector) > 1;
        names.emplace_back(handler && !is_default ? program.table.name(*handler) : "");
    }
    return names;
}

}  // namespace braid::capture
