#include "record/abandoned_pools.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <deque>
#include <filesystem>

#include "base/folder.hpp"
#include "recording/folder_identity.hpp"
#include "recording/pool_file.hpp"

namespace braid::record {
namespace {

/// Looks for a recording that was moved, in the folders nearest to where it was.
bool is_nearby(std::filesystem::path start, dev_t device, const std::string& pool, bool also_above) {
    constexpr int most_folders = 2000;
    std::deque<std::string> queue;
    for (int seen = 0; seen < most_folders; ++seen) {
        if (queue.empty() && start.empty()) return false;
        if (queue.empty()) {
            queue.push_back(
                std::exchange(start, !also_above || start == start.parent_path() ? "" : start.parent_path()));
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

/// Whether anything would be lost with it.
bool holds_events(const std::string& pool, int file) {
    recording::Geometry geometry{};
    if (access(recording::flight_data_path(pool).c_str(), F_OK) == 0 ||
        recording::Incompatibility::of_file(file, recording::pool_magic) ||
        pread(file, &geometry, sizeof geometry, offsetof(recording::Header, geometry)) != sizeof geometry ||
        !geometry.valid()) {
        return true;
    }
    for (std::uint32_t tier = 0; tier < recording::tier_count; ++tier) {
        const recording::Geometry::Band band = geometry.band(tier);
        std::vector<std::uint32_t> states(band.count);
        if (pread(file, states.data(), 4 * states.size(),
                  static_cast<off_t>(sizeof(recording::Header) + std::size_t{4} * band.first)) < 0 ||
            std::ranges::any_of(states,
                                [](std::uint32_t state) { return state != recording::ChunkState::free; })) {
            return true;
        }
    }
    return false;
}

bool is_abandoned(const std::string& pool, int file, std::time_t made) {
    std::error_code failure;
    const auto owner =
        recording::FolderIdentity::parse(std::filesystem::read_symlink(recording::owner_path(pool), failure));
    if (owner.path.empty() || recording::PoolFile::find(owner.path) == pool) return false;
    std::filesystem::path nearest = owner.path;
    struct stat status{};
    while (stat(nearest.c_str(), &status) != 0 && nearest != nearest.parent_path()) {
        nearest = nearest.parent_path();
    }
    // Its file system is not mounted here, as when it is another container's.
    if (status.st_dev != owner.device) return false;
    const Descriptor moved(owner.open_by_handle(nearest));
    if (!moved && errno == ESTALE) return true;
    // `--force` sets a recording aside within its folder.
    if (moved) return !is_nearby("/proc/self/fd/" + std::to_string(moved.get()), status.st_dev, pool, false);
    // It may have gone anywhere, so events get some time to be recovered.
    constexpr std::time_t day = 86'400;
    return !is_nearby(nearest, status.st_dev, pool, true) &&
           (!holds_events(pool, file) || std::time(nullptr) - made > day);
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
            !is_abandoned(entry.path, file.get(), status.st_mtime)) {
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
