#pragma once

#include <functional>

#include "record/kernel/program_file.hpp"
#include "record/kernel/side_record.hpp"

namespace braid::record {

/// PERF_RECORD_MISC_MMAP_BUILD_ID, from Linux 5.12.
inline constexpr std::uint16_t has_build_id = 1 << 14;

/// As bytes. Empty unless the kernel has put one in.
std::string build_id_of(const SideRecord& mapping);

/// The paths that may lead to a file that a process has mapped. After `name` itself come those through /proc,
/// since the process may see other files than the recorder, and the file may have been deleted.
std::vector<std::string> ways_to_mapped_file(pid_t process, std::uint64_t start, std::uint64_t end,
                                             const std::string& name);

/// Opens the first of those that has the inode, or is known to be the file in any case.
Descriptor open_mapped_file(const SideRecord::Mapping& mapping, const std::string& name);

/// Not open unless `path` is a regular file. Under `sudo`, root's rights serve only for a process's own
/// files.
Descriptor open_regular_file(const std::string& path);

/// Device, inode and time of change.
using FileVersion = std::tuple<std::uint64_t, std::uint64_t, std::int64_t>;

/// Offers each file that may be the one that was mapped, until `accept` takes one. Where the record has a
/// build ID, `accept` must compare that.
void search_mapped_file(const SideRecord& record,
                        const std::function<bool(const std::string& path, const FileVersion&)>& accept);

}  // namespace braid::record
