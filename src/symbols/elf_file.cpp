#include "symbols/elf_file.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>

#include <fmt/core.h>

#include <algorithm>

#include "base/byte_reader.hpp"
#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/mapping_watch.hpp"

namespace braid::symbols {
namespace {

std::vector<GElf_Phdr> program_headers(Elf* handle, unsigned type) {
    std::vector<GElf_Phdr> headers;
    GElf_Phdr header;
    for (int index = 0; gelf_getphdr(handle, index, &header); ++index) {
        if (header.p_type == type) headers.push_back(header);
    }
    return headers;
}

void append_notes(Elf_Data* data, std::vector<Note>& notes) {
    if (!data) return;
    const auto* start = static_cast<const std::uint8_t*>(data->d_buf);
    GElf_Nhdr header;
    std::size_t name = 0;
    std::size_t description = 0;
    for (std::size_t next = 0; (next = gelf_getnote(data, next, &header, &name, &description)) != 0;) {
        const auto owner = as_text({start + name, header.n_namesz});
        notes.push_back(
            {owner.substr(0, owner.find('\0')), header.n_type, {start + description, header.n_descsz}});
    }
}

std::optional<SymbolEntry> read_symbol(Elf* handle, const Section& table, Elf_Data* entries,
                                       std::size_t index) {
    GElf_Sym symbol;
    if (!gelf_getsym(entries, static_cast<int>(index), &symbol)) return std::nullopt;
    const char* name = elf_strptr(handle, table.link, symbol.st_name);
    return SymbolEntry{name ? name : "",
                       symbol.st_value,
                       symbol.st_size,
                       symbol.st_shndx,
                       static_cast<unsigned>(GELF_ST_TYPE(symbol.st_info)),
                       static_cast<unsigned>(GELF_ST_BIND(symbol.st_info))};
}

/// Null if it cannot be read, which libelf's functions take as empty.
Elf_Data* data_of(Elf* handle, const Section& section) {
    return elf_getdata(elf_getscn(handle, section.number), nullptr);
}

}  // namespace

void ElfFile::Closer::operator()(Elf* handle) const {
    unwatch_mapping(elf_rawfile(handle, nullptr));
    elf_end(handle);
}

ElfFile::ElfFile(std::string path) : path_(std::move(path)) {
    // Traces name any path, and merely opening a device or a FIFO can have effects.
    struct stat status{};
    if (stat(path_.c_str(), &status) != 0) throw_errno("cannot open " + path_);
    if (!S_ISREG(status.st_mode)) throw Error(path_ + " is not an ELF file");
    const Descriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file) throw_errno("cannot open " + path_);
    map(file.get());
}

ElfFile::ElfFile(std::string path, int descriptor) : path_(std::move(path)) {
    map(descriptor);
}

void ElfFile::map(int descriptor) {
    elf_version(EV_CURRENT);
    handle_.reset(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr));
    if (!handle_) throw Error(path_ + " is not an ELF file");
    std::size_t size = 0;
    const char* start = elf_rawfile(handle(), &size);
    bytes_ = as_bytes({start, size});
    watch_mapping(path_, bytes_);
    elf_cntl(handle(), ELF_C_FDDONE);
    read_headers();
}

ElfFile::ElfFile(std::string name, std::string content)
    : path_(std::move(name)),
      content_(std::make_unique<std::string>(std::move(content))),
      bytes_(as_bytes(*content_)) {
    elf_version(EV_CURRENT);
    handle_.reset(elf_memory(content_->data(), content_->size()));
    read_headers();
}

void ElfFile::read_headers() {
    GElf_Ehdr header;
    if (!handle_ || !gelf_getehdr(handle(), &header)) throw Error(path_ + " is not an ELF file");
    byte_order_ = header.e_ident[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little;
    word_size_ = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    machine_ = header.e_machine;
    type_ = header.e_type;
    entry_ = header.e_entry;

    for (const auto& segment : program_headers(handle(), PT_LOAD)) {
        segments_.push_back({segment.p_vaddr, segment.p_memsz, segment.p_offset,
                             (segment.p_flags & PF_X) != 0, clip(bytes_, segment.p_offset, segment.p_filesz),
                             segment.p_filesz});
    }
    std::size_t names = 0;
    elf_getshdrstrndx(handle(), &names);
    GElf_Shdr section;
    for (Elf_Scn* next = nullptr; (next = elf_nextscn(handle(), next)) && gelf_getshdr(next, &section);) {
        const char* name = elf_strptr(handle(), names, section.sh_name);
        sections_.push_back(
            {name ? name : "", section.sh_type, section.sh_addr, section.sh_size,
             clip(bytes_, section.sh_offset, section.sh_type == SHT_NOBITS ? 0 : section.sh_size),
             elf_ndxscn(next), section.sh_link, section.sh_info, section.sh_addralign,
             (section.sh_flags & SHF_EXECINSTR) != 0});
    }
}

bool ElfFile::has_magic(Bytes start) {
    return as_text(start).starts_with(ELFMAG);
}

const Section* ElfFile::find_section(std::string_view name) const {
    const auto found = std::ranges::find(sections_, name, &Section::name);
    return found == sections_.end() ? nullptr : &*found;
}

std::vector<SymbolEntry> ElfFile::symbols(const Section& table) const {
    if (table.type != SHT_SYMTAB && table.type != SHT_DYNSYM) return {};
    Elf_Data* entries = data_of(handle(), table);
    std::vector<SymbolEntry> found;
    found.reserve(table.bytes.size() / (word_size_ == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)));
    while (const auto symbol = read_symbol(handle(), table, entries, found.size())) {
        found.push_back(*symbol);
    }
    return found;
}

std::vector<Relocation> ElfFile::relocations(const Section& table) const {
    const Section* symbol_table = section(table.link);
    if (!symbol_table || (table.type != SHT_RELA && table.type != SHT_REL)) return {};
    Elf_Data* entries = data_of(handle(), table);
    Elf_Data* symbol_entries = data_of(handle(), *symbol_table);
    std::vector<Relocation> found;
    for (int index = 0;; ++index) {
        GElf_Rela entry;
        if (GElf_Rel bare; table.type == SHT_REL && gelf_getrel(entries, index, &bare)) {
            entry = {bare.r_offset, bare.r_info, 0};
        } else if (table.type == SHT_REL || !gelf_getrela(entries, index, &entry)) {
            return found;
        }
        if (const auto symbol =
                read_symbol(handle(), *symbol_table, symbol_entries, GELF_R_SYM(entry.r_info))) {
            found.push_back({entry.r_offset, static_cast<std::uint64_t>(entry.r_addend),
                             static_cast<unsigned>(GELF_R_TYPE(entry.r_info)), *symbol});
        }
    }
}

std::vector<Note> ElfFile::notes() const {
    std::vector<Note> notes;
    for (const Section& section : sections_) {
        if (section.type == SHT_NOTE) append_notes(data_of(handle(), section), notes);
    }
    if (!sections_.empty()) return notes;
    for (const auto& segment : program_headers(handle(), PT_NOTE)) {
        const auto type = segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR;
        append_notes(elf_getdata_rawchunk(handle(), segment.p_offset, segment.p_filesz, type), notes);
    }
    return notes;
}

std::string ElfFile::build_id() const {
    for (const auto& note : notes()) {
        if (note.owner == "GNU" && note.type == NT_GNU_BUILD_ID) return format_build_id(note.description);
    }
    return {};
}

std::optional<std::uint64_t> ElfFile::address_of(std::uint64_t file_offset) const {
    for (const auto& segment : segments_) {
        const auto distance = file_offset - segment.file_offset;
        if (distance < segment.file_size) return segment.address + distance;
    }
    return std::nullopt;
}

Bytes ElfFile::bytes_at(std::uint64_t address) const {
    for (const auto& segment : segments_) {
        if (address - segment.address < segment.bytes.size())
            return segment.bytes.subspan(address - segment.address);
    }
    return {};
}

std::string format_build_id(Bytes bytes) {
    std::string text;
    for (const auto byte : bytes) {
        text += fmt::format("{:02x}", byte);
    }
    return text;
}

}  // namespace braid::symbols
