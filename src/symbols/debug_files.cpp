#include "symbols/debug_files.hpp"

#include <elfutils/debuginfod.h>
#include <link.h>
#include <lzma.h>
#include <sys/auxv.h>
#include <zlib.h>

#include <cerrno>
#include <cstdlib>

#include "base/descriptor.hpp"
#include "base/text.hpp"
#include "symbols/late_library.hpp"

namespace braid::symbols {
namespace {

struct Liblzma : LateLibrary {
    Liblzma() : LateLibrary("liblzma.so.5", "reading .gnu_debugdata", "liblzma5") {}

    BRAID_LATE_FUNCTION(lzma_stream_buffer_decode);
};

struct Libdebuginfod : LateLibrary {
    Libdebuginfod() : LateLibrary("libdebuginfod.so.1", "DEBUGINFOD_URLS", "libdebuginfod1") {}

    BRAID_LATE_FUNCTION(debuginfod_begin);
    BRAID_LATE_FUNCTION(debuginfod_end);
    BRAID_LATE_FUNCTION(debuginfod_find_debuginfo);
    BRAID_LATE_FUNCTION(debuginfod_find_executable);
};

}  // namespace

bool has_dwarf(const ElfFile& file) {
    return file.find_section(".debug_info") || file.find_section(".zdebug_info");
}

std::string_view debug_link(const ElfFile& file) {
    const Section* link = file.find_section(".gnu_debuglink");
    const std::string_view text = link ? as_text(link->bytes) : "";
    return text.substr(0, text.find('\0'));
}

bool is_debug_file_of(const ElfFile& debug, const ElfFile& file) {
    if (const std::string id = file.build_id(); !id.empty()) return debug.build_id() == id;
    const Section* link = file.find_section(".gnu_debuglink");
    if (!link || link->bytes.size() < 8) return false;
    return load<std::uint32_t>(link->bytes.last(4).data(), file.byte_order()) ==
           crc32_z(0, debug.bytes().data(), debug.bytes().size());
}

std::optional<ElfFile> unpack_debug_data(const ElfFile& file) {
    const Section* section = file.find_section(".gnu_debugdata");
    if (!section || section->bytes.empty()) return std::nullopt;
    static const Liblzma liblzma;
    constexpr std::size_t most_bytes = 256 << 20;
    const Bytes packed = section->bytes;
    for (std::size_t room = std::min(packed.size() * 8, most_bytes);; room = std::min(room * 4, most_bytes)) {
        std::string content(room, '\0');
        std::uint64_t memory_limit = most_bytes;
        std::size_t taken = 0;
        std::size_t given = 0;
        const lzma_ret result =
            liblzma.lzma_stream_buffer_decode(&memory_limit, 0, nullptr, packed.data(), &taken, packed.size(),
                                              reinterpret_cast<std::uint8_t*>(content.data()), &given, room);
        if (result == LZMA_BUF_ERROR && room < most_bytes) continue;
        const std::string name = "the .gnu_debugdata of " + file.path();
        if (result != LZMA_OK) throw Error(name + " is damaged");
        content.resize(given);
        return ElfFile(name, std::move(content));
    }
}

std::optional<ElfFile> running_vdso() {
    const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR));
    if (!header) return std::nullopt;
    // The section headers come last.
    const std::size_t size = header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize;
    return ElfFile("[vdso]", std::string(reinterpret_cast<const char*>(header), size));
}

std::string download(Download what, const std::string& build_id) {
    const char* servers = std::getenv("DEBUGINFOD_URLS");
    if (!servers || trimmed(servers).empty() || build_id.empty()) return {};
    static const Libdebuginfod library;
    const std::unique_ptr<debuginfod_client, decltype(&debuginfod_end)> client(library.debuginfod_begin(),
                                                                               library.debuginfod_end);
    const auto find =
        what == Download::executable ? library.debuginfod_find_executable : library.debuginfod_find_debuginfo;
    char* path = nullptr;
    // With a length of 0, the ID is taken as text.
    const int result =
        client ? find(client.get(), reinterpret_cast<const unsigned char*>(build_id.c_str()), 0, &path)
               : -ENOMEM;
    if (result == -ENOENT) return {};
    if (result < 0) throw_errno("cannot download from DEBUGINFOD_URLS", -result);
    const Descriptor file(result);
    const std::unique_ptr<char, decltype(&std::free)> owned(path, std::free);
    return path;
}

}  // namespace braid::symbols
