#pragma once

#include <set>
#include <string>
#include <vector>

// A recording's `binaries.tsv`, and the copies under `binaries/`.

namespace braid::record {

struct ListedBinary {
    std::string build_id;  ///< In hexadecimal; empty if there is none.
    std::string path;
};

/// Lists each file when it is first mapped, since it may be rebuilt before the recording ends.
class BinaryList {
public:
    /// With `bundles`, it makes the folder that `bundle_binaries` fills. Throws Error.
    BinaryList(std::string folder, bool bundles);

    void add(const std::string& path);
    /// `notes` is the text of /sys/kernel/notes, and `symbols` that of /proc/kallsyms.
    void add_kernel(const std::string& notes, const std::string& symbols);

private:
    void list(const std::string& path, std::string_view build_id);
    void keep_copy(const std::string& path, std::string_view content) const;

    std::string folder_;
    bool bundles_;
    std::set<std::string> seen_;
};

std::vector<ListedBinary> read_binary_list(const std::string& folder);

/// If the recording has a folder for them, copies the listed files that it lacks. Warns of those that have
/// changed.
void bundle_binaries(const std::string& folder);

/// Whether `binaries/` holds nothing but listed files.
bool holds_only_bundle(const std::string& folder);

}  // namespace braid::record
