#pragma once

#include "record/kernel/program_file.hpp"
#include "record/kernel/side_record.hpp"

/// A program may copy its code to anonymous memory at the same address, to get huge pages. But a runtime may
/// also put new code where a library was, and the kernel reports no unmapping. Only the bytes tell them
/// apart.
namespace braid::record {

enum class Likeness : std::uint8_t { same, other, still_empty, unreadable };

/// Compares some of the memory in `place` with the file.
Likeness compare_with_file(const SideRecord::Mapping& place, const ProgramFile& file);

std::string mapping_record(const SideRecord::Mapping& mapping, std::string_view path,
                           const RecordOrigin& origin, bool is_identified = false);

/// The mappings that a process had before it moved its code, if it did that before the recording.
std::string moved_code_records(pid_t process, RecordOrigin origin);

}  // namespace braid::record
