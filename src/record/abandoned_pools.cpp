#include "record/abandoned_pools.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <deque>
#include <filesystem>
#include <sstream>

#include "base/folder.hpp"
#include "recording/pool_file.hpp"

namespace braid::record {
namespace {

/// Looks for a recording that was moved, in the folders nearest to where it was.
bool is_nearby(std::filesystem::path start, dev_t device, const std::string& pool) {
    constexpr int most_folders = 20'000;
    std::deque<std::string> queue;
    for (int seen = 0; seen < most_folders; ++seen) {
        if (queue.empty() && start.empty()) return false;
        if (queue.empty()) {
            queue.push_back(std::exchange(start, start == start.parent_path() ? "" : start.parent_path()));
        }
        const std::string folder = std::move(queue.front());
        queue.pop_front();
        if (struct stat status{}; stat(folder.c_str(), &status) != 0 || status.st_dev != device) continue;
        if (recording::PoolFile::find(folder) == pool) return true;
        for (const FolderEntry& entry : list_folder_if_any(folder)) {
            if (entry.is_folder && !entry.is_link) queue.push_back(entry.path);
        }
    }
    return false;
}

bool is_abandoned(const std::string& pool) {
    std::error_code failure;
    std::istringstream owner(std::filesystem::read_symlink(recording::owner_path(pool), failure));
    std::uint64_t device = 0;
    char colon = 0;
    std::string text;
    if (!(owner >> device >> colon) || !std::getline(owner, text, '\0')) return false;
    std::filesystem::path folder = text;
    struct stat status{};
    while (stat(folder.c_str(), &status) != 0 && folder != folder.parent_path()) {
        folder = folder.parent_path();
    }
    // Its file system is not mounted here, as when it is another container's.
    return status.st_dev == device && !is_nearby(folder, status.st_dev, pool);
}

std::uint64_t memory_of(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 ? 512 * static_cast<std::uint64_t>(status.st_blocks) : 0;
}

}  // namespace

std::uint64_t reclaim_abandoned_pools() {
    std::uint64_t freed = 0;
    for (const FolderEntry& entry : list_folder_if_any("/dev/shm")) {
        if (!entry.path.starts_with(recording::shared_pool_prefix) ||
            entry.name.find('.') != std::string::npos)
            continue;
        const Descriptor file(open(entry.path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
        struct stat status{};
        if (!file || fstat(file.get(), &status) != 0 || status.st_uid != geteuid() ||
            recording::byte_is_locked(file.get(), recording::recorder_lock) ||
            !recording::lock_byte(file.get(), recording::drain_lock, recording::LockMode::exclusive, false) ||
            !is_abandoned(entry.path)) {
            continue;
        }
        freed += memory_of(entry.path) + memory_of(entry.path + ".ledger");
        // A program that still writes to it then leaves it, once its chunk is full.
        const std::uint32_t closed = 1;
        if (!recording::Incompatibility::of_file(file.get(), recording::pool_magic))
            recording::write_whole(file.get(), offsetof(recording::Header, closed), &closed, sizeof closed);
        recording::PoolFile::remove("", entry.path);
    }
    return freed;
}

}  // namespace braid::record
