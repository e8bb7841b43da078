#include "symbols/symbol_table.hpp"

#include <elf.h>

#include <algorithm>
#include <charconv>
#include <tuple>

#include "base/scan.hpp"
#include "symbols/code_layout.hpp"

namespace braid::symbols {
namespace {

std::uint64_t entry_point(const ElfFile& file, const SymbolEntry& symbol, const Section& section) {
    if (file.machine() == EM_ARM) return symbol.value & ~std::uint64_t{1};
    // In version 1 of the 64-bit PowerPC ABI, a function's symbol names its descriptor.
    if (section.name == ".opd") {
        const auto descriptor = file.bytes_at(symbol.value);
        if (descriptor.size() >= 8) return load<std::uint64_t>(descriptor.data(), file.byte_order());
    }
    return symbol.value;
}

bool is_code(const SymbolEntry& symbol, const Section& section) {
    if (symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC) return true;
    // Assembly labels count, except for Arm's and RISC-V's mapping symbols.
    return symbol.type == STT_NOTYPE && section.executable && !symbol.name.starts_with('$') &&
           !symbol.name.starts_with(".L");
}

/// How far a symbol without a size may reach. Only the table of a file that is not stripped lists what comes
/// after it, and even that may have lost its local symbols.
std::uint64_t room_at(std::uint64_t address, const std::vector<CodeRange>& functions, bool is_stripped) {
    const auto next = std::ranges::upper_bound(functions, address, {}, &CodeRange::start);
    if (is_stripped)
        return next != functions.begin() && next[-1].start == address ? next[-1].end - address : 1;
    return next == functions.end() ? UINT64_MAX : next->start - address;
}

}  // namespace

struct SymbolTable::Candidate {
    Symbol symbol;
    int privacy = 0;  ///< Global, then weak, then local.
    bool sized = true;
    bool typed = false;
    /// Of a local symbol: which of the linked objects it is from, counting from 1. Otherwise 0.
    std::uint32_t object = 0;

    /// Whether this is a place in `function`, which comes before it and has no size. The C runtime ends in
    /// such a function, and another object's labels are no part of that.
    bool is_label_in(const Candidate& function) const {
        return object != 0 && !typed && !sized && function.typed &&
               (function.object == 0 || function.object == object);
    }
};

/// Keeps one name for each address, and ends a symbol of unknown size at the next.
void SymbolTable::choose(std::vector<Candidate> candidates) {
    const auto rank = [](const Candidate& candidate) {
        const auto name = candidate.symbol.linker_name;
        return std::tuple(candidate.symbol.address, !candidate.sized, candidate.privacy, !candidate.typed,
                          name.find_first_not_of('_'), name.size(), name);
    };
    std::ranges::sort(candidates, {}, rank);
    const Candidate* chosen = nullptr;
    for (const auto& candidate : candidates) {
        if (chosen) {
            auto& last = symbols_.back();
            const auto distance = candidate.symbol.address - last.address;
            const bool inner_label =
                distance < last.size && (chosen->sized ? !candidate.sized : candidate.is_label_in(*chosen));
            if (distance == 0 || inner_label) {
                aliases_.push_back(candidate.symbol);
                continue;
            }
            if (!chosen->sized) last.size = std::min(last.size, distance);
        }
        symbols_.push_back(candidate.symbol);
        chosen = &candidate;
    }
}

/// From the table of `type` in `holder`. A file may have one of each (ELF gABI, "Sections").
void SymbolTable::collect(const ElfFile& file, const ElfFile& holder, std::uint32_t type,
                          std::vector<Candidate>& candidates) {
    const auto table = std::ranges::find(holder.sections(), type, &Section::type);
    if (table == holder.sections().end()) return;
    std::uint32_t object = 1;
    for (const SymbolEntry& symbol : holder.symbols(*table)) {
        object += symbol.type == STT_FILE;
        languages_.see(symbol.name);
        const Section* section = holder.section(symbol.section);
        if (!section || symbol.name.empty() || !is_code(symbol, *section)) continue;
        const auto address = entry_point(file, symbol, *section);
        const auto rest = section->size - std::min(section->size, address - section->address);
        const int privacy = symbol.binding == STB_GLOBAL ? 0 : symbol.binding == STB_WEAK ? 1 : 2;
        candidates.push_back({{address, symbol.size ? symbol.size : rest, symbol.name},
                              privacy,
                              symbol.size != 0,
                              symbol.type != STT_NOTYPE,
                              symbol.binding == STB_LOCAL ? object : 0});
    }
}

SymbolTable::SymbolTable(const ElfFile& file, const ElfFile* separate) {
    std::vector<Candidate> candidates;
    collect(file, separate ? *separate : file, SHT_SYMTAB, candidates);
    const bool is_stripped = candidates.empty();
    collect(file, file, SHT_DYNSYM, candidates);
    // An object's addresses are not settled yet.
    if (file.type() != ET_REL && !std::ranges::all_of(candidates, &Candidate::sized)) {
        const std::vector<CodeRange> functions = unwind_ranges(file);
        for (Candidate& candidate : candidates) {
            Symbol& symbol = candidate.symbol;
            if (!candidate.sized)
                symbol.size = std::min(symbol.size, room_at(symbol.address, functions, is_stripped));
        }
    }
    choose(std::move(candidates));
}

SymbolTable::SymbolTable(const std::vector<Symbol>& symbols) {
    std::vector<Candidate> candidates;
    candidates.reserve(symbols.size());
    for (const auto& symbol : symbols) {
        candidates.push_back({symbol});
    }
    choose(std::move(candidates));
}

SymbolTable SymbolTable::from_kallsyms(std::string_view text) {
    // The text gives no sizes; this keeps the last symbol before a gap from claiming all of it.
    constexpr std::uint64_t longest_function = 1 << 20;
    std::vector<Candidate> candidates;
    while (!text.empty()) {
        auto line = take_until(text, '\n');
        std::uint64_t address = 0;
        line.remove_prefix(std::from_chars(line.data(), line.data() + line.size(), address, 16).ptr -
                           line.data());
        if (address == 0 || line.size() < 4 || line[1] == 'a' || line[1] == 'A' || line[3] == '$') continue;
        const auto name = line.substr(3, line.find_first_of(" \t\r", 3) - 3);
        candidates.push_back({{address, line[1] == '-' ? 0 : longest_function, name},
                              line[1] == 'T'   ? 0
                              : line[1] == 'W' ? 1
                              : line[1] == '-' ? 3
                                               : 2,
                              false});
    }
    SymbolTable table;
    table.choose(std::move(candidates));
    return table;
}

const Symbol* SymbolTable::find(std::uint64_t address) const {
    const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
    if (after == symbols_.begin()) return nullptr;
    const auto& symbol = *(after - 1);
    return address - symbol.address < symbol.size ? &symbol : nullptr;
}

std::optional<std::uint64_t> SymbolTable::address_of(std::string_view linker_name) const {
    for (const auto* list : {&symbols_, &aliases_}) {
        const auto found = std::ranges::find(*list, linker_name, &Symbol::linker_name);
        if (found != list->end()) return found->address;
    }
    return std::nullopt;
}

std::string_view SymbolTable::name(const Symbol& symbol) const {
    if (!may_be_mangled(symbol.linker_name, languages_)) return symbol.linker_name;
    const auto [place, is_new] = demangled_.try_emplace(symbol.address);
    if (is_new) place->second = demangle(symbol.linker_name, languages_);
    return place->second;
}

}  // namespace braid::symbols
