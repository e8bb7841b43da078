#include "recording/folder_identity.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <sstream>
#include <vector>

#include "base/descriptor.hpp"

namespace braid::recording {
namespace {

/// A struct file_handle, with room for any.
using HandleWords = std::vector<std::uint32_t>;
constexpr std::size_t handle_words = (sizeof(file_handle) + MAX_HANDLE_SZ) / 4;

}  // namespace

FolderIdentity FolderIdentity::of(const std::string& folder) {
    std::error_code ignored;
    FolderIdentity identity{.path = std::filesystem::canonical(folder, ignored)};
    if (struct stat status{}; stat(folder.c_str(), &status) == 0) identity.device = status.st_dev;
    HandleWords words(handle_words);
    words[0] = MAX_HANDLE_SZ;
    if (int mount = 0; name_to_handle_at(AT_FDCWD, identity.path.c_str(),
                                         reinterpret_cast<file_handle*>(words.data()), &mount, 0) != 0)
        return identity;
    words.resize((sizeof(file_handle) + words[0] + 3) / 4);
    for (const std::uint32_t word : words) {
        identity.handle += std::to_string(word) + " ";
    }
    return identity;
}

FolderIdentity FolderIdentity::parse(const std::string& text) {
    FolderIdentity identity;
    std::istringstream parts(text);
    char colon = 0;
    if (parts >> identity.device >> colon && std::getline(parts, identity.handle, ':'))
        std::getline(parts, identity.path, '\0');
    return identity;
}

std::string FolderIdentity::text() const {
    return std::to_string(device) + ":" + handle + ":" + path;
}

int FolderIdentity::open_by_handle(const std::string& nearby) const {
    HandleWords words(handle_words);
    std::istringstream numbers(handle);
    for (std::uint32_t& word : words) {
        numbers >> word;
    }
    const Descriptor mount(open(nearby.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    return open_by_handle_at(mount.get(), reinterpret_cast<file_handle*>(words.data()),
                             O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

}  // namespace braid::recording
