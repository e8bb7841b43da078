#include "base/folder.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/error.hpp"

namespace braid {

std::vector<FolderEntry> list_folder(const std::string& folder) {
    const std::unique_ptr<DIR, int (*)(DIR*)> handle(opendir(folder.c_str()), closedir);
    if (!handle) throw_errno("cannot open " + folder);
    std::vector<FolderEntry> entries;
    while (const dirent* found = readdir(handle.get())) {
        FolderEntry entry{.name = found->d_name, .path = join_path(folder, found->d_name)};
        if (entry.name == "." || entry.name == "..") continue;
        struct stat status{};
        entry.is_link = lstat(entry.path.c_str(), &status) == 0 && S_ISLNK(status.st_mode);
        entry.is_folder =
            (!entry.is_link || stat(entry.path.c_str(), &status) == 0) && S_ISDIR(status.st_mode);
        entries.push_back(std::move(entry));
    }
    std::ranges::sort(entries, [](const FolderEntry& left, const FolderEntry& right) {
        return strverscmp(left.name.c_str(), right.name.c_str()) < 0;
    });
    return entries;
}

std::vector<FolderEntry> list_folder_if_any(const std::string& folder) {
    try {
        return list_folder(folder);
    } catch (const Error&) {
        return {};
    }
}

std::string join_path(const std::string& folder, std::string_view name) {
    return folder + (folder.ends_with('/') ? "" : "/") + std::string(name);
}

}  // namespace braid
