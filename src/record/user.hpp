#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace braid::record {

/// The user who ran `sudo braid`.
struct SudoUser {
    uid_t user = 0;
    gid_t group = 0;
    std::vector<gid_t> groups;
    std::string name;
    std::string home;

    /// Nothing unless this process is root by way of sudo.
    static std::optional<SudoUser> find();

    /// From here on, files are opened and created with the user's rights alone. Root's other powers remain.
    void own_files() const;
    /// Gives up root for good. Returns false with errno set.
    bool become() const;
};

/// Restores root's file access for a scope, after `own_files`. It does nothing in a process that is not root.
class RootFiles {
public:
    RootFiles();
    RootFiles(const RootFiles&) = delete;
    RootFiles& operator=(const RootFiles&) = delete;
    ~RootFiles();

private:
    int previous_;
};

}  // namespace braid::record
