#include "symbols/code_layout.hpp"

#include <gelf.h>

#include <algorithm>
#include <map>

#include "base/byte_reader.hpp"

namespace braid::symbols {
namespace {

struct Relocation {
    GElf_Rela entry{};
    GElf_Sym symbol{};
    std::string_view name;
};

GElf_Shdr section_header(const ElfFile& file, std::size_t number) {
    GElf_Shdr header{};
    gelf_getshdr(elf_getscn(file.handle(), number), &header);
    return header;
}

/// Those of section `number`, if it has any.
std::vector<Relocation> read_relocations(const ElfFile& file, std::size_t number) {
    const GElf_Shdr header = section_header(file, number);
    if (header.sh_type != SHT_RELA && header.sh_type != SHT_REL) return {};
    Elf_Data* entries = elf_getdata(elf_getscn(file.handle(), number), nullptr);
    Elf_Data* table = elf_getdata(elf_getscn(file.handle(), header.sh_link), nullptr);
    const std::size_t names = section_header(file, header.sh_link).sh_link;
    std::vector<Relocation> found;
    for (int index = 0; entries && table; ++index) {
        Relocation next;
        if (GElf_Rel bare; header.sh_type == SHT_REL && gelf_getrel(entries, index, &bare)) {
            next.entry = {bare.r_offset, bare.r_info, 0};
        } else if (header.sh_type == SHT_REL || !gelf_getrela(entries, index, &next.entry)) {
            break;
        }
        if (!gelf_getsym(table, static_cast<int>(GELF_R_SYM(next.entry.r_info)), &next.symbol)) continue;
        if (const char* name = elf_strptr(file.handle(), names, next.symbol.st_name)) next.name = name;
        found.push_back(next);
    }
    return found;
}

std::int64_t sign_extended(std::uint64_t value, unsigned bits) {
    return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

/// The slot of the global offset table that `code` jumps through, if it is how a stub does that.
std::optional<std::uint64_t> slot_of_stub(unsigned machine, Bytes code, std::uint64_t address) {
    if (code.size() < 8) return std::nullopt;
    const auto first = load<std::uint32_t>(code.data());
    const auto second = load<std::uint32_t>(code.data() + 4);
    // adrp x16, PAGE; ldr x17, [x16, #OFFSET]
    if (machine == EM_AARCH64 && (first & 0x9f00001f) == 0x90000010 && (second & 0xffc003ff) == 0xf9400211) {
        const std::uint64_t pages = sign_extended((first >> 3 & 0x1ffffc) | (first >> 29 & 3), 21);
        return (address & ~0xfffULL) + (pages << 12) + std::uint64_t{second >> 10 & 0xfff} * 8;
    }
    // add ip, pc, #HIGH; add ip, ip, #MIDDLE; ldr pc, [ip, #LOW]!
    if (machine == EM_ARM && code.size() >= 12 && first >> 12 == 0xe28fc && second >> 12 == 0xe28cc) {
        const auto rotated = [](std::uint32_t word) {
            return std::rotr(word & 0xff, static_cast<int>(word >> 7 & 0x1e));
        };
        return static_cast<std::uint32_t>(address + 8 + rotated(first) + rotated(second) +
                                          (load<std::uint32_t>(code.data() + 8) & 0xfff));
    }
    // jmp *DISTANCE(%rip)
    if (machine == EM_X86_64 && (first & 0xffff) == 0x25ff)
        return address + 6 + load<std::int32_t>(code.data() + 2);
    return std::nullopt;
}

/// Placeholders, which the kernel makes executable and as large as it needs (module_frob_arch_sections).
bool is_sized_at_loading(const Section& section) {
    return section.name == ".plt" || section.name == ".text.ftrace_trampoline";
}

bool is_lasting_code(const ElfFile& file, std::size_t number) {
    const Section& section = file.sections()[number - 1];
    return (section_header(file, number).sh_flags & SHF_EXECINSTR) != 0 &&
           !section.name.starts_with(".init") && !is_sized_at_loading(section);
}

struct SectionFunction {
    std::size_t section = 0;
    Symbol symbol;  ///< Its address counts from the section's start
};

std::vector<SectionFunction> read_functions(const ElfFile& file) {
    std::vector<SectionFunction> functions;
    for (std::size_t number = 1; number <= file.sections().size(); ++number) {
        if (file.sections()[number - 1].type != SHT_SYMTAB) continue;
        Elf_Data* table = elf_getdata(elf_getscn(file.handle(), number), nullptr);
        const std::size_t names = section_header(file, number).sh_link;
        GElf_Sym symbol;
        for (int index = 0; table && gelf_getsym(table, index, &symbol); ++index) {
            const char* name = elf_strptr(file.handle(), names, symbol.st_name);
            if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx <= file.sections().size())
                functions.push_back({symbol.st_shndx, {symbol.st_value & ~1ULL, symbol.st_size, name}});
        }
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
        for (std::size_t number = 1; number < places.size(); ++number) {
            const Section& section = file.sections()[number - 1];
            if (is_lasting_code(file, number) && !section.bytes.empty() &&
                (meant == 0 || section.name == ".text"))
                meant = number;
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

std::vector<std::uint64_t> unwind_starts(const ElfFile& file) {
    // Version 1 with a 32-bit pointer, a 32-bit count and a table relative to itself: all that linkers write.
    constexpr std::string_view usual_header = "\x01\x1b\x03\x3b";
    const Section* section = file.find_section(".eh_frame_hdr");
    if (!section || section->bytes.size() < 12 || !as_text(section->bytes).starts_with(usual_header))
        return {};
    ByteReader table(section->bytes.subspan(8), file.byte_order());
    std::vector<std::uint64_t> starts;
    for (auto count = table.u32(); count > 0 && table.rest().size() >= 8; --count) {
        starts.push_back(section->address + static_cast<std::int32_t>(table.u32()));
        table.u32();
    }
    std::ranges::sort(starts);
    return starts;
}

bool is_linkage_table(const Section& section) {
    return section.name == ".plt" || section.name.starts_with(".plt.") || section.name == ".iplt";
}

std::vector<Stub> find_stubs(const ElfFile& file) {
    std::map<std::uint64_t, std::string_view> slots;
    for (std::size_t number = 1; number <= file.sections().size(); ++number) {
        if (!file.sections()[number - 1].name.ends_with(".plt")) continue;
        for (const Relocation& relocation : read_relocations(file, number)) {
            slots[relocation.entry.r_offset] = relocation.name;
        }
    }
    const bool is_x86 = file.machine() == EM_X86_64;
    std::vector<Stub> stubs;
    for (const Section& section : file.sections()) {
        if (!is_linkage_table(section)) continue;
        for (std::size_t place = 0; place < section.bytes.size(); place += is_x86 ? 1 : 4) {
            const auto slot =
                slot_of_stub(file.machine(), section.bytes.subspan(place), section.address + place);
            const auto named = slot ? slots.find(*slot) : slots.end();
            if (named == slots.end()) continue;
            // A landing pad for indirect branches, or a switch from Thumb, may come first.
            constexpr std::uint32_t landing_pad = 0xd503245f;
            constexpr std::uint16_t leaves_thumb = 0x4778;
            const std::uint32_t before = place >= 4 ? load<std::uint32_t>(&section.bytes[place - 4]) : 0;
            const bool has_prefix =
                before == landing_pad || static_cast<std::uint16_t>(before) == leaves_thumb;
            const std::size_t start = is_x86 ? place & ~std::size_t{7} : place - (has_prefix ? 4 : 0);
            stubs.push_back({section.address + start, named->second});
        }
    }
    std::ranges::sort(stubs, {}, &Stub::address);
    return stubs;
}

LoadedModule::LoadedModule(const ElfFile& file, std::uint64_t base, const Anchors& anchors,
                           const Lookup& find_symbol)
    : places_(file.sections().size() + 1) {
    const std::vector<SectionFunction> functions = read_functions(file);
    lay_out(file, anchor_sections(file, functions, anchors));
    for (std::size_t number = 1; number < places_.size(); ++number) {
        relocate(file, number, base, find_symbol);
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
    for (std::size_t number = 1; number < places_.size(); ++number) {
        const Section& section = file.sections()[number - 1];
        if (is_sized_at_loading(section)) is_end_known = false;
        if (!is_lasting_code(file, number)) continue;
        const std::uint64_t alignment =
            std::clamp<std::uint64_t>(section_header(file, number).sh_addralign, 1, largest_alignment);
        std::optional<std::uint64_t> place = anchored[number];
        if (!place && is_end_known) place = (code_.size() + alignment - 1) / alignment * alignment;
        is_end_known = place && *place >= code_.size() && *place <= furthest_place && *place % alignment == 0;
        if (!place || !is_end_known) {
            is_whole_ &= section.bytes.empty();
            continue;
        }
        if (*place > code_.size()) holes_.emplace_back(code_.size(), *place);
        places_[number] = place;
        code_.resize(*place);
        code_.insert(code_.end(), section.bytes.begin(), section.bytes.end());
    }
}

void LoadedModule::relocate(const ElfFile& file, std::size_t table, std::uint64_t base,
                            const Lookup& find_symbol) {
    const std::size_t target = section_header(file, table).sh_info;
    const std::optional<std::uint64_t> start = target < places_.size() ? places_[target] : std::nullopt;
    if (!start) return;
    for (const auto& [entry, symbol, name] : read_relocations(file, table)) {
        const std::uint64_t place = *start + entry.r_offset;
        if (place >= code_.size() || code_.size() - place < 4) continue;
        const auto own = symbol.st_shndx < places_.size() ? places_[symbol.st_shndx] : std::nullopt;
        const std::uint64_t address = own                            ? base + *own + symbol.st_value
                                      : symbol.st_shndx == SHN_UNDEF ? find_symbol(name)
                                                                     : 0;
        const auto distance = static_cast<std::int64_t>(address + entry.r_addend - (base + place));
        if (!patch_branch(file.machine(), GELF_R_TYPE(entry.r_info), place,
                          address ? distance : INT64_MAX / 2))
            holes_.emplace_back(place, place + 4);
    }
}

/// False if it is a branch, and cannot be given that distance.
bool LoadedModule::patch_branch(unsigned machine, unsigned type, std::uint64_t place, std::int64_t distance) {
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
        distance += sign_extended(opcode, bits) * 4;
    } else if (type == R_ARM_THM_PC22 || type == R_ARM_THM_JUMP24) {
        return false;
    }
    if (bits == 0) return true;
    if (distance % 4 != 0 || sign_extended(distance / 4, bits) != distance / 4) return false;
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
