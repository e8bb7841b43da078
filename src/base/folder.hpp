#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace braid {

struct FolderEntry {
    std::string name;
    std::string path;
    /// Also for a link to a folder.
    bool is_folder = false;
    bool is_link = false;
};

/// Sorted by name, with numbers in order of value. Throws Error.
std::vector<FolderEntry> list_folder(const std::string& folder);

/// The same, but empty for a folder that is missing or cannot be read.
std::vector<FolderEntry> list_folder_if_any(const std::string& folder);

std::string join_path(const std::string& folder, std::string_view name);

}  // namespace braid
