#pragma once

#include <optional>
#include <string>

namespace braid {

/// For files that cannot be mapped, such as those in /proc and /sys. One that cannot be read is empty.
std::string read_whole(const std::string& path);

/// The same, but nothing for one that cannot be read, and errno says why.
std::optional<std::string> read_if_possible(const std::string& path);

}  // namespace braid
