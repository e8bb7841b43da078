#pragma once

#include "recording/system.hpp"

namespace braid::tracer {

/// From a `stat` file in /proc. All are zero if it cannot be read.
struct ProcessStatus {
    uint32_t id = 0;
    uint32_t parent = 0;
    uint32_t start_time = 0;
};

/// Safe in a signal handler.
ProcessStatus read_status(const char* path);

/// Calls `test` with the process of `status` and then each ancestor, until it returns true.
template <typename Test>
bool any_ancestor(ProcessStatus status, Test test) {
    // Reused IDs could make a circle of parents that are read one by one.
    constexpr int most_ancestors = 256;
    for (int tested = 0; status.id != 0 && tested < most_ancestors; ++tested) {
        if (test(status.id)) return true;
        const uint32_t parent = status.parent;
        status = parent ? read_status(recording::Path("/proc/%u/stat", parent)) : ProcessStatus();
        // With hidepid, another user's process cannot be seen, but may still be the one.
        status.id = parent;
    }
    return false;
}

}  // namespace braid::tracer
