#pragma once

#include <string>
#include <vector>

#include "record/kernel/tracefs.hpp"

namespace braid::record {

/// The tracepoints that `-k` asks for.
struct Selection {
    struct Entry {
        Tracepoint tracepoint;
        /// For the kernel to apply.
        std::string filter;
        /// The system call events that it stands in for.
        std::vector<std::string> serves;
    };

    std::vector<Entry> entries;
    std::string tracing_data;
    /// The content of `syscalls.tsv`.
    std::string system_calls;
};

bool name_matches(const std::string& glob, const std::string& name);

/// Throws UsageError for a glob that matches nothing, and Error if tracefs cannot be read.
Selection select_tracepoints(const std::vector<std::string>& globs);

}  // namespace braid::record
