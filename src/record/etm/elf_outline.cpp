#include "record/etm/elf_outline.hpp"

#include <elf.h>

#include <algorithm>

#include "base/text.hpp"

namespace braid::record {
namespace {

/// Linkers put the build ID among the first few.
constexpr std::uint64_t most_notes = 65536;

template <typename Header, typename ProgramHeader>
std::optional<ElfOutline> read_outline(Bytes file, std::endian order) {
    const auto get = [order](const auto& field) -> std::uint64_t {
        return order == std::endian::native ? field : swap_bytes(field);
    };
    const auto holds = [&](std::uint64_t offset, std::uint64_t size) {
        return offset <= file.size() && size <= file.size() - offset;
    };
    Header header{};
    if (!holds(0, sizeof header)) return std::nullopt;
    std::memcpy(&header, file.data(), sizeof header);
    // The kernel loads no more either.
    if (get(header.e_phnum) * sizeof(ProgramHeader) > 65536) return std::nullopt;
    ElfOutline outline;
    for (std::uint64_t index = 0; index < get(header.e_phnum); ++index) {
        ProgramHeader program{};
        const std::uint64_t place = get(header.e_phoff) + index * get(header.e_phentsize);
        if (!holds(place, sizeof program)) return std::nullopt;
        std::memcpy(&program, &file[place], sizeof program);
        const ElfOutline::Segment segment{get(program.p_vaddr), get(program.p_offset), get(program.p_filesz)};
        if (segment.size == 0 || !holds(segment.offset, segment.size)) continue;
        if (get(program.p_type) == PT_LOAD && (get(program.p_flags) & PF_X)) outline.code.push_back(segment);
        if (get(program.p_type) == PT_NOTE && outline.build_id.empty())
            outline.build_id =
                find_build_id(file.subspan(segment.offset, std::min(segment.size, most_notes)), order);
    }
    return outline;
}

}  // namespace

std::optional<ElfOutline> ElfOutline::read(Bytes file) {
    if (file.size() < EI_NIDENT || !as_text(file).starts_with(ELFMAG)) return std::nullopt;
    const std::endian order = file[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little;
    return file[EI_CLASS] == ELFCLASS64 ? read_outline<Elf64_Ehdr, Elf64_Phdr>(file, order)
                                        : read_outline<Elf32_Ehdr, Elf32_Phdr>(file, order);
}

std::string spell_build_id(std::string_view bytes) {
    std::string text;
    for (const unsigned char byte : bytes) {
        text += to_lower(hexadecimal(byte, 2)).substr(2);
    }
    return text;
}

std::string find_build_id(Bytes notes, std::endian order) {
    const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
    for (std::uint64_t place = 0; place + 12 <= notes.size();) {
        const auto word = [&](int index) { return load<std::uint32_t>(&notes[place + 4 * index], order); };
        const std::uint64_t description = place + 12 + padded(word(0));
        if (description + word(1) > notes.size()) break;
        if (word(2) == NT_GNU_BUILD_ID && word(0) == 4 && as_text(notes).substr(place + 12, 3) == "GNU")
            return std::string(as_text(notes).substr(description, word(1)));
        place = description + padded(word(1));
    }
    return {};
}

}  // namespace braid::record
