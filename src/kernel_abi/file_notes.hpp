#pragma once

#include <string_view>

/// braid's own events in a perf.data, which say what the kernel's tracepoints of system calls leave out. They
/// are written as tracepoints, so that perf can show them. docs/recording-format.md has their fields.
namespace braid::kernel_abi::file_notes {

inline constexpr std::string_view prefix = "braid_files:";

/// The text of an argument of the call that its thread enters next.
inline constexpr std::string_view argument = "braid_files:argument";
/// What its thread finds behind a descriptor, until the next such note for that thread.
inline constexpr std::string_view descriptor = "braid_files:descriptor";
/// A descriptor that its process had before it was recorded.
inline constexpr std::string_view already_open = "braid_files:already_open";

/// The line of `syscalls.tsv` which says that every call had its descriptors noted.
inline constexpr std::string_view watched_line = "watched\t1";

}  // namespace braid::kernel_abi::file_notes
