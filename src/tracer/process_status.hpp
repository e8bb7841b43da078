#pragma once

#include <stdint.h>

namespace braid::tracer {

/// From a `stat` file in /proc. All are zero if it cannot be read.
struct ProcessStatus {
    uint32_t id = 0;
    uint32_t parent = 0;
    uint32_t start_time = 0;
};

/// Safe in a signal handler.
ProcessStatus read_status(const char* path);

}  // namespace braid::tracer
