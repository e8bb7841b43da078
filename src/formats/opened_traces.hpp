#pragma once

#include <sys/stat.h>

#include <optional>
#include <set>
#include <string>

namespace braid::formats {

/// The same for every name of a file or folder.
using FileId = std::pair<dev_t, ino_t>;

/// Nothing for a file that is missing or has no name, such as the copy of a pipe.
inline std::optional<FileId> file_id(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || (status.st_nlink == 0 && !S_ISDIR(status.st_mode)))
        return std::nullopt;
    return FileId{status.st_dev, status.st_ino};
}

/// The files and folders that are on a timeline already, so that a trace with two names is read once.
class OpenedTraces {
public:
    void add(const std::string& path) {
        if (const auto id = file_id(path)) ids_.insert(*id);
    }

    bool contains(const std::string& path) const {
        const auto id = file_id(path);
        return id && ids_.contains(*id);
    }

    /// As `contains`, for a caller that then leaves the trace out.
    bool skips(const std::string& path) {
        const bool is_opened = contains(path);
        skipped_ += is_opened;
        return is_opened;
    }

    /// It tells a path that holds no new trace from one that holds none.
    std::size_t skipped() const { return skipped_; }

private:
    std::set<FileId> ids_;
    std::size_t skipped_ = 0;
};

}  // namespace braid::formats
