#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

struct Elf;

namespace braid::symbols {

/// A PT_LOAD segment.
struct Segment {
    std::uint64_t address = 0;
    std::uint64_t memory_size = 0;
    std::uint64_t file_offset = 0;
    bool executable = false;
    Bytes bytes;                  ///< What the file holds of it, which may be less than `memory_size`.
    std::uint64_t file_size = 0;  ///< As the header says, even if the bytes were left out.
};

struct Section {
    std::string_view name;
    std::uint32_t type = 0;  ///< SHT_…
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    Bytes bytes;  ///< As stored. Empty for SHT_NOBITS.
    std::size_t number = 0;
    std::size_t link = 0;
    std::size_t info = 0;
    std::uint64_t alignment = 0;
    bool executable = false;
};

/// An entry of a symbol table, as stored.
struct SymbolEntry {
    std::string_view name;
    std::uint64_t value = 0;
    std::uint64_t size = 0;
    std::size_t section = 0;  ///< A number, or SHN_…
    unsigned type = 0;        ///< STT_…
    unsigned binding = 0;     ///< STB_…
};

struct Relocation {
    std::uint64_t offset = 0;
    std::uint64_t addend = 0;
    unsigned type = 0;  ///< R_…
    SymbolEntry symbol;
};

struct Note {
    std::string_view owner;
    std::uint32_t type = 0;
    Bytes description;  ///< In the file's byte order.
};

/// An ELF file of any architecture, word size and byte order. It is mapped and never run.
/// Every view that it hands out lives as long as it does.
class ElfFile {
public:
    /// Throws Error if `path` cannot be read or is no ELF file.
    explicit ElfFile(std::string path);
    /// One that is open already.
    ElfFile(std::string path, int descriptor);
    /// One that is in no file. `name` is what messages call it.
    ElfFile(std::string name, std::string content);

    static bool has_magic(Bytes start);

    const std::string& path() const { return path_; }
    Bytes bytes() const { return bytes_; }
    std::endian byte_order() const { return byte_order_; }
    unsigned word_size() const { return word_size_; }  ///< In bytes.
    unsigned machine() const { return machine_; }      ///< EM_…
    unsigned type() const { return type_; }            ///< ET_…
    std::uint64_t entry() const { return entry_; }

    const std::vector<Segment>& segments() const { return segments_; }
    const std::vector<Section>& sections() const { return sections_; }
    const Section* find_section(std::string_view name) const;
    /// Null unless `number` is that of a section. They count from 1.
    const Section* section(std::size_t number) const {
        return number - 1 < sections_.size() ? &sections_[number - 1] : nullptr;
    }

    /// Each is empty for a section of another type.
    std::vector<SymbolEntry> symbols(const Section& table) const;
    std::vector<Relocation> relocations(const Section& table) const;

    /// From the note sections or, in a file without section headers, the note segments.
    std::vector<Note> notes() const;

    /// In lower-case hexadecimal; empty if the file has none.
    std::string build_id() const;

    /// The link-time address at which a byte of the file is loaded.
    std::optional<std::uint64_t> address_of(std::uint64_t file_offset) const;

    /// The file's bytes from a link-time address to the end of its segment; empty if there are none.
    Bytes bytes_at(std::uint64_t address) const;

    /// For libdw.
    Elf* handle() const { return handle_.get(); }

private:
    struct Closer {
        void operator()(Elf* handle) const;
    };

    void map(int descriptor);
    void read_headers();

    std::string path_;
    std::unique_ptr<std::string> content_;
    std::unique_ptr<Elf, Closer> handle_;
    Bytes bytes_;
    std::endian byte_order_ = std::endian::little;
    unsigned word_size_ = 0;
    unsigned machine_ = 0;
    unsigned type_ = 0;
    std::uint64_t entry_ = 0;
    std::vector<Segment> segments_;
    std::vector<Section> sections_;
};

/// A build ID as tools print it.
std::string format_build_id(Bytes bytes);

}  // namespace braid::symbols
