#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/kernel/raw_system_calls.hpp"

namespace braid::record {

/// The tracepoints that `-k` asks for.
struct Selection {
    struct Entry {
        Tracepoint tracepoint;
        /// For the kernel to apply.
        std::string filter;
        std::optional<RawSystemCalls> calls;
    };

    std::vector<Entry> entries;
    std::string tracing_data;
    /// The content of `syscalls.tsv`.
    std::string system_calls;
    /// What is added to it once a 32-bit program has made a call.
    std::string system_calls_of_32_bits;
};

/// Throws UsageError for a glob that matches nothing, and Error if tracefs cannot be read.
Selection select_tracepoints(const std::vector<std::string>& globs);

}  // namespace braid::record
