#include "record/files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/output.hpp"

namespace braid::record {

std::optional<std::string> read_text(const std::string& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) return std::nullopt;
    std::string text;
    char piece[8192];
    for (ssize_t got = 0; (got = TEMP_FAILURE_RETRY(read(file.get(), piece, sizeof piece))) != 0;) {
        if (got < 0) return std::nullopt;
        text.append(piece, static_cast<std::size_t>(got));
    }
    return text;
}

std::vector<std::string> names_in(const std::string& path) {
    std::vector<std::string> names;
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(path, failure), end; !failure && entry != end;
         entry.increment(failure)) {
        names.push_back(entry->path().filename());
    }
    std::ranges::sort(names);
    return names;
}

std::vector<std::uint64_t> list_numbered(const std::string& path, std::string_view prefix) {
    std::vector<std::uint64_t> numbers;
    for (const std::string& name : names_in(path)) {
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
    for (const std::string& name : names_in(path)) {
        total += size_on_disk(std::filesystem::path(path) / name);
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

}  // namespace braid::record
