#pragma once

#include <string_view>

/// The fields of a system call's entry and exit that say which file it was about.
namespace braid::timeline::call_fields {

/// As /proc/PID/fd shows it: a whole path, `pipe:[INODE]` or `socket:[INODE]`.
inline constexpr std::string_view path = "path";
/// Where a copy goes, the new name of a file, or the connection that was accepted.
inline constexpr std::string_view to_path = "to_path";
/// Of the socket that `path` names.
inline constexpr std::string_view address = "address";

}  // namespace braid::timeline::call_fields
