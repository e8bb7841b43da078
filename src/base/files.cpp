#include "base/files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/output.hpp"

namespace braid {

std::vector<std::uint64_t> list_numbered(const std::string& path, std::string_view prefix) {
    std::vector<std::uint64_t> numbers;
    for (const FolderEntry& entry : list_folder_if_any(path)) {
        const std::string& name = entry.name;
        if (!name.starts_with(prefix)) continue;
        std::uint64_t number = 0;
        const auto [end, failure] =
            std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
        if (failure == std::errc() && *end == '\0') numbers.push_back(number);
    }
    std::ranges::sort(numbers);
    return numbers;
}

std::uint64_t size_on_disk(const std::string& path) {
    std::error_code failure;
    if (!std::filesystem::is_directory(path, failure)) {
        const std::uint64_t size = std::filesystem::file_size(path, failure);
        return failure ? 0 : size;
    }
    std::uint64_t total = 0;
    for (const FolderEntry& entry : list_folder_if_any(path)) {
        total += size_on_disk(entry.path);
    }
    return total;
}

void write_private_file(const std::string& path, std::string_view content) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (!file) throw_errno("cannot create " + path);
    write_all(file.get(), content, path);
}

void remove_tree(const std::string& path) {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
}

}  // namespace braid
