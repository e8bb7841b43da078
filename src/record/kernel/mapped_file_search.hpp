#pragma once

#include <functional>

#include "record/kernel/side_record.hpp"

namespace braid::record {

/// PERF_RECORD_MISC_MMAP_BUILD_ID, from Linux 5.12.
inline constexpr std::uint16_t has_build_id = 1 << 14;
inline constexpr std::size_t longest_build_id = 20;

/// As bytes. Empty unless the kernel has put one in.
std::string build_id_of(const SideRecord& mapping);

/// Device, inode and time of change.
using FileVersion = std::tuple<std::uint64_t, std::uint64_t, std::int64_t>;

/// Offers each file that may be the one that was mapped, until `accept` takes one. Where the record has a
/// build ID, `accept` must compare that.
void search_mapped_file(const SideRecord& record,
                        const std::function<bool(const std::string& path, const FileVersion&)>& accept);

}  // namespace braid::record
