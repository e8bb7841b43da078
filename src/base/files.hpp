#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace braid {

/// The names in a folder that are `prefix` and a number, as numbers in order.
std::vector<std::uint64_t> list_numbered(const std::string& path, std::string_view prefix = "");

/// Of a file, or of all that a folder holds.
std::uint64_t size_on_disk(const std::string& path);

/// Creates a file that only its owner can read.
void write_private_file(const std::string& path, std::string_view content);

void remove_tree(const std::string& path);

}  // namespace braid
