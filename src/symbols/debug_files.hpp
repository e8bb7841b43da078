#pragma once

#include "symbols/elf_file.hpp"

/// The places apart from a file's own tables that may have its names.
namespace braid::symbols {

bool has_dwarf(const ElfFile& file);

/// The name of the file that `.gnu_debuglink` refers to, or empty.
std::string_view debug_link(const ElfFile& file);
/// By the build ID or, for a file without one, by the checksum in its debug link.
bool is_debug_file_of(const ElfFile& debug, const ElfFile& file);

/// The file of symbols that is packed into `.gnu_debugdata`. Throws Error if that cannot be read.
std::optional<ElfFile> unpack_debug_data(const ElfFile& file);

/// The vDSO of this process.
std::optional<ElfFile> running_vdso();

enum class Download : std::uint8_t { executable, debug_file };

/// Asks the servers in `DEBUGINFOD_URLS`, and returns the file's path in their cache. It is empty if there
/// are no servers, or they lack the file. Throws Error if they cannot be asked.
std::string download(Download what, const std::string& build_id);

}  // namespace braid::symbols
