#pragma once

#include <string>
#include <string_view>

namespace braid::record {

/// Adds to a file that only its owner can read. If the disk refuses, the file stays as it was.
void append_private_file(const std::string& path, std::string_view content);

}  // namespace braid::record
