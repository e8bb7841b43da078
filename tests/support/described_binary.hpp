#pragma once

#include <elf.h>

#include <vector>

#include "formats/tracepoint/byte_writer.hpp"

namespace braid::test {

inline constexpr std::uint32_t description_magic = 0x62726401;
inline constexpr std::uint32_t lttng_record_magic = 0x62726C01;

/// An event description or an LTTng-UST record, padded as in its section.
inline std::string description_frame(std::uint32_t magic, const std::vector<std::int64_t>& numbers,
                                     const std::vector<std::string>& texts, Abi abi = {}) {
    ByteWriter text(abi);
    for (const std::string& each : texts) {
        text.string(each);
    }
    ByteWriter frame(abi);
    frame.u32(magic).u32(abi.long_size).u32(numbers.size()).u32(text.size());
    for (const std::int64_t number : numbers) {
        frame.u64(number);
    }
    return frame.add(text.bytes()).align(8).bytes();
}

/// An ELF file that has nothing but this section.
inline std::string binary_with_section(std::string_view name, std::string_view content) {
    const std::string names = '\0' + std::string(name) + '\0';
    ByteWriter file;
    file.padded(ELFMAG "\2\1\1", EI_NIDENT).u16(ET_EXEC).u16(EM_X86_64).u32(EV_CURRENT).u64(0).u64(0);
    file.u64(sizeof(Elf64_Ehdr)).u32(0).u16(sizeof(Elf64_Ehdr)).u32(0).u16(sizeof(Elf64_Shdr)).u16(3).u16(1);
    const std::size_t start = sizeof(Elf64_Ehdr) + 3 * sizeof(Elf64_Shdr);
    file.padded("", sizeof(Elf64_Shdr));
    file.u32(0).u32(SHT_STRTAB).padded("", 16).u64(start).u64(names.size()).padded("", 24);
    file.u32(1).u32(SHT_PROGBITS).padded("", 16).u64(start + names.size()).u64(content.size()).padded("", 24);
    return file.add(names).add(content).bytes();
}

}  // namespace braid::test
