#pragma once

#include <cstdint>
#include <string>

namespace braid::recording {

/// What it takes to find a recording again after it has been moved.
struct FolderIdentity {
    std::uint64_t device = 0;
    /// See name_to_handle_at(2). Empty if the file system has no handles.
    std::string handle;
    std::string path;

    static FolderIdentity of(const std::string& folder);
    /// The path is empty if `text` is not one.
    static FolderIdentity parse(const std::string& text);
    std::string text() const;

    /// A descriptor of the folder wherever it is now, or -1 with errno set. ESTALE says that it was deleted.
    /// Only root may ask. `nearby` is any folder of the same file system.
    int open_by_handle(const std::string& nearby) const;
};

}  // namespace braid::recording
