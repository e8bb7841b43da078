#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace braid::record {

struct Options {
    std::vector<std::string> command;
    pid_t attach_to = 0;
    std::string output = "braid-trace";
    bool replace = false;

    /// Globs; empty for all.
    std::vector<std::string> events;
    std::optional<std::uint32_t> highest_level;
    bool functions = false;
    std::string clock = "auto";

    std::vector<std::string> kernel_events;
    bool whole_system = false;
    std::uint32_t sample_frequency = 0;

    std::uint64_t buffer_size = 64 << 20;
    bool block = false;
    bool snapshot = false;
    std::uint64_t max_size = 0;
    std::int64_t duration = 0;
};

/// Records as `options` say, and returns the exit status.
int record(const Options& options);

}  // namespace braid::record
