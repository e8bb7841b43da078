#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace braid::record {

/// Looks up the names in one mapped file. That needs libelf and libdw, so `braid-record` has none, and keeps
/// whole symbol tables.
class NameFinder {
public:
    virtual ~NameFinder() = default;

    /// Each gives the text to append to what the recording keeps of the file, and throws Error.
    virtual std::string describe(const std::vector<std::uint64_t>& file_offsets) = 0;
    /// Those that are not in the file's own symbol tables.
    virtual std::string describe_all_functions() = 0;
};

/// `descriptor` stays open as long as the finder lives. `path` is as the process sees it, and `root` leads to
/// the process's root folder, or is empty if that is ours. Throws Error.
using NameFinderMaker = std::unique_ptr<NameFinder> (*)(int descriptor, const std::string& path,
                                                        const std::string& root);

}  // namespace braid::record
