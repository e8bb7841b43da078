#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <thread>

namespace braid::record {

/// `--max-size` splits each source into this many pieces, and deletes whole pieces.
inline constexpr std::uint64_t pieces_kept = 8;
inline constexpr std::uint64_t smallest_max_size = 1 << 20;

/// Deletes the oldest CTF traces and rotated perf files, until the folder can grow by `headroom` and stay
/// within `limit`. The newest of each kind stays. Returns whether it deleted any.
bool trim_recording(const std::string& folder, std::uint64_t limit, std::uint64_t headroom);

/// Copies what a flight recorder holds into `FOLDER/snapshot-N`, each a recording in itself.
class Snapshots {
public:
    /// Gets the snapshot's path, or else what went wrong.
    using Done = std::function<void(bool success, const std::string& text)>;

    Snapshots(std::string held, std::string folder);
    ~Snapshots() { wait(); }

    /// Pins the files as they are now, and copies them on another thread while the draining goes on.
    void save(Done done);
    void wait();
    std::uint64_t count() const { return count_; }

private:
    std::string held_;
    std::string folder_;
    std::uint64_t count_ = 0;
    std::thread copier_;
};

}  // namespace braid::record
