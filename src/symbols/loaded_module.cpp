#include "symbols/loaded_module.hpp"

#include <elf.h>

#include <algorithm>

#include "timeline/value.hpp"

namespace braid::symbols {
namespace {

/// Placeholders, which the kernel makes executable and as large as it needs (module_frob_arch_sections).
bool is_sized_at_loading(const Section& section) {
    return section.name == ".plt" || section.name == ".text.ftrace_trampoline";
}

bool is_lasting_code(const Section& section) {
    return section.executable && !section.name.starts_with(".init") && !is_sized_at_loading(section);
}

struct SectionFunction {
    std::size_t section = 0;
    Symbol symbol;  ///< Its address counts from the section's start
};

std::vector<SectionFunction> read_functions(const ElfFile& file) {
    std::vector<SectionFunction> functions;
    const auto table = std::ranges::find(file.sections(), std::uint32_t{SHT_SYMTAB}, &Section::type);
    if (table == file.sections().end()) return {};
    for (const SymbolEntry& symbol : file.symbols(*table)) {
        if (symbol.type == STT_FUNC && file.section(symbol.section))
            functions.push_back({symbol.section, {symbol.value & ~1ULL, symbol.size, symbol.name}});
    }
    return functions;
}

/// The places that `anchors` give, by section number.
std::vector<std::optional<std::uint64_t>> anchor_sections(const ElfFile& file,
                                                          const std::vector<SectionFunction>& functions,
                                                          const LoadedModule::Anchors& anchors) {
    std::vector<std::optional<std::uint64_t>> places(file.sections().size() + 1);
    if (const auto text = anchors.find(".text"); text != anchors.end()) {
        // Where every function has a section of its own, the first of them is meant.
        std::size_t meant = 0;
        for (const Section& section : file.sections()) {
            if (is_lasting_code(section) && !section.bytes.empty() && (meant == 0 || section.name == ".text"))
                meant = section.number;
        }
        places[meant] = text->second;
    }
    // Static functions may share a name.
    std::unordered_map<std::string_view, int> uses;
    for (const SectionFunction& function : functions) {
        ++uses[function.symbol.linker_name];
    }
    for (const auto& [section, symbol] : functions) {
        const auto anchor = anchors.find(symbol.linker_name);
        if (anchor != anchors.end() && uses[symbol.linker_name] == 1)
            places[section] = (anchor->second & ~1ULL) - symbol.address;
    }
    return places;
}

}  // namespace

LoadedModule::LoadedModule(const ElfFile& file, std::uint64_t base, const Anchors& anchors,
                           const Lookup& find_symbol)
    : places_(file.sections().size() + 1) {
    const std::vector<SectionFunction> functions = read_functions(file);
    lay_out(file, anchor_sections(file, functions, anchors));
    for (const Section& table : file.sections()) {
        relocate(file, table, base, find_symbol);
    }
    for (const auto& [section, symbol] : functions) {
        if (const auto place = places_[section])
            functions_.push_back({*place + symbol.address, symbol.size, symbol.linker_name});
    }
    std::ranges::sort(holes_);
}

/// The kernel puts executable sections first, in the file's order, and those for initialising elsewhere.
void LoadedModule::lay_out(const ElfFile& file, const std::vector<std::optional<std::uint64_t>>& anchored) {
    constexpr std::uint64_t largest_alignment = 1 << 16;
    constexpr std::uint64_t furthest_place = 128 << 20;
    bool is_end_known = true;
    for (const Section& section : file.sections()) {
        if (is_sized_at_loading(section)) is_end_known = false;
        if (!is_lasting_code(section)) continue;
        const std::uint64_t alignment = std::clamp<std::uint64_t>(section.alignment, 1, largest_alignment);
        std::optional<std::uint64_t> place = anchored[section.number];
        if (!place && is_end_known) place = (code_.size() + alignment - 1) / alignment * alignment;
        is_end_known = place && *place >= code_.size() && *place <= furthest_place && *place % alignment == 0;
        if (!place || !is_end_known) {
            is_whole_ &= section.bytes.empty();
            continue;
        }
        if (*place > code_.size()) holes_.emplace_back(code_.size(), *place);
        places_[section.number] = place;
        code_.resize(*place);
        code_.insert(code_.end(), section.bytes.begin(), section.bytes.end());
    }
}

void LoadedModule::relocate(const ElfFile& file, const Section& table, std::uint64_t base,
                            const Lookup& find_symbol) {
    const auto place_of = [&](std::size_t section) {
        return section < places_.size() ? places_[section] : std::nullopt;
    };
    const std::optional<std::uint64_t> start = place_of(table.info);
    if (!start) return;
    for (const auto& [offset, addend, type, symbol] : file.relocations(table)) {
        const std::uint64_t place = *start + offset;
        if (place >= code_.size() || code_.size() - place < 4) continue;
        const auto own = place_of(symbol.section);
        const std::uint64_t address = own                           ? base + *own + symbol.value
                                      : symbol.section == SHN_UNDEF ? find_symbol(symbol.name)
                                                                    : 0;
        constexpr std::uint64_t out_of_reach = 1ULL << 62;
        if (!patch_branch(file.machine(), type, place,
                          address ? address + addend - (base + place) : out_of_reach))
            holes_.emplace_back(place, place + 4);
    }
}

/// False if it is a branch, and cannot be given that distance.
bool LoadedModule::patch_branch(unsigned machine, unsigned type, std::uint64_t place,
                                std::uint64_t distance) {
    auto opcode = load<std::uint32_t>(&code_[place]);
    unsigned bits = 0;
    unsigned shift = 0;
    if (machine == EM_AARCH64) {
        if (type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26) bits = 26;
        if (type == R_AARCH64_CONDBR19 || type == R_AARCH64_TSTBR14) {
            bits = type == R_AARCH64_CONDBR19 ? 19 : 14;
            shift = 5;
        }
    } else if (type == R_ARM_CALL || type == R_ARM_JUMP24 || type == R_ARM_PC24) {
        bits = 24;
        distance += timeline::extend_sign(opcode, bits) * 4;
    } else if (type == R_ARM_THM_PC22 || type == R_ARM_THM_JUMP24) {
        return false;
    }
    if (bits == 0) return true;
    if (distance % 4 != 0 || timeline::extend_sign(distance, bits + 2) != distance) return false;
    const std::uint32_t mask = ((1U << bits) - 1) << shift;
    opcode = (opcode & ~mask) | (static_cast<std::uint32_t>(distance / 4) << shift & mask);
    for (unsigned index = 0; index < 4; ++index) {
        code_[place + index] = static_cast<std::uint8_t>(opcode >> index * 8);
    }
    return true;
}

std::tuple<std::uint64_t, std::uint64_t, Bytes> LoadedModule::around(std::uint64_t offset) const {
    if (offset >= code_.size()) return {code_.size(), offset + 4, {}};
    const auto next =
        std::ranges::upper_bound(holes_, offset, {}, [](const auto& hole) { return hole.first; });
    const std::uint64_t start = next == holes_.begin() ? 0 : next[-1].second;
    if (offset < start) return {next[-1].first, start, {}};
    const std::uint64_t end = next == holes_.end() ? code_.size() : next->first;
    return {start, end, Bytes(code_).subspan(start, end - start)};
}

}  // namespace braid::symbols
