#pragma once

#include <string>

namespace braid {

/// For files that cannot be mapped, such as those in /proc and /sys. One that cannot be read is empty.
std::string read_whole(const std::string& path);

}  // namespace braid
