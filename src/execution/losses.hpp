#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace braid::execution {

class Module;

/// What a decoder could not follow. It counts only once its steps are read: see CodeMap::add.
struct Losses {
    struct InFile {
        /// The bytes of trace that ran in it while it was missing.
        std::uint64_t bytes = 0;
        bool was_missed = false;
        /// Unconditional branches in it that the trace says were not taken.
        std::uint64_t contradictions = 0;
    };

    /// All that were decoded.
    std::uint64_t trace_bytes = 0;
    std::map<Module*, InFile> files;
    /// Each with its offset in the file.
    std::vector<std::pair<std::uint64_t, std::string>> damage;
};

}  // namespace braid::execution
