#pragma once

#include <string>

#include "base/descriptor.hpp"
#include "recording/ledger.hpp"

namespace braid::recording {

/// A recording's pool and ledger, mapped. They are in /dev/shm, where stores never wait for a disk, and
/// `FOLDER/pool` links to them; without room there, they are in the folder itself.
class PoolFile {
public:
    enum class Access {
        /// To finish the recording.
        shared,
        /// To read it: changes stay in this process.
        copy,
    };

    PoolFile(const std::string& folder, const Geometry& geometry, const Options& options,
             const clock::Settings& clock, const std::string& command);
    /// Opens what an unfinished recording left. Throws Error.
    PoolFile(const std::string& folder, Access access);
    PoolFile(const PoolFile&) = delete;
    PoolFile& operator=(const PoolFile&) = delete;
    ~PoolFile();

    /// Where `FOLDER/pool` leads; empty if the recording is finished.
    static std::string find(const std::string& folder);
    /// Throws Error if the pool is of another version or byte order.
    static void refuse_incompatible(const std::string& folder);
    /// Whether a recorder, or a program that records itself, is using the folder's pool.
    static bool has_recorder(const std::string& folder);
    static bool has_members(const std::string& folder);
    /// Removes the folder's pool and all that lies beside it.
    static void remove(const std::string& folder) { remove(folder, find(folder)); }
    /// For when the folder itself may be gone.
    static void remove(const std::string& folder, const std::string& path);

    const std::string& path() const { return path_; }
    int descriptor() const { return file_.get(); }
    const Pool& pool() const { return pool_; }
    Ledger& ledger() const { return *ledger_; }

    /// Frees the chunks' memory, even if a program still has them mapped.
    void release_memory() const;

private:
    int create(const Geometry& geometry, const Options& options, const clock::Settings& clock,
               const std::string& command);
    void unmap();

    std::string path_;
    Descriptor file_;
    Descriptor lock_;
    Pool pool_;
    Ledger* ledger_ = nullptr;
    bool is_watched_ = false;
};

inline constexpr std::string_view shared_pool_prefix = "/dev/shm/braid-pool-";

/// For a message: `is of another version of braid (...)`.
std::string describe_layout(std::uint32_t version);

/// Beside the pool: the control socket, and the folder that a flight recorder keeps its data in.
inline std::string control_path(const std::string& pool_path) {
    return pool_path + ".control";
}
/// A link that leads back from a pool in /dev/shm, as a FolderIdentity.
inline std::string owner_path(const std::string& pool_path) {
    return pool_path + ".folder";
}
inline std::string flight_data_path(const std::string& pool_path) {
    return pool_path + ".held";
}

}  // namespace braid::recording
