#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace braid::record {

/// What the program headers say of an ELF file. The recorder has no libelf, and needs no more than this.
struct ElfOutline {
    struct Segment {
        std::uint64_t address = 0;
        std::uint64_t offset = 0;
        std::uint64_t size = 0;
    };

    std::vector<Segment> code;
    std::string build_id;  ///< As bytes; empty if there is none.

    /// Nothing if `file` is not ELF.
    static std::optional<ElfOutline> read(Bytes file);
};

/// In lower-case hexadecimal.
std::string spell_build_id(std::string_view bytes);

/// The GNU build ID among ELF notes, as bytes.
std::string find_build_id(Bytes notes, std::endian order);

}  // namespace braid::record
