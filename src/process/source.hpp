#pragma once

#include <unordered_map>

#include "process/symbolizer.hpp"

namespace braid::process {

/// What a source says of its threads, apart from its events.
struct Source {
    /// What is lost when reading starts in the middle.
    enum class Dependence : std::uint8_t {
        nothing,
        /// Threads are named once, when they start.
        names,
        /// Only the switches before an event say whose it is.
        threads,
    };

    /// What the traced machine ran.
    enum class Platform : std::uint8_t { linux_kernel, zephyr, other };

    /// Each is empty when not recorded.
    std::string hostname;
    std::string boot_id;
    /// The inode of the namespace in which its IDs count.
    std::optional<std::uint64_t> pid_namespace;
    /// Null if its events have no addresses to name.
    std::shared_ptr<Symbolizer> symbolizer;
    /// By ID, for the threads that no event names.
    std::unordered_map<std::int32_t, const std::string*> saved_names;
    Dependence dependence = Dependence::nothing;
    Platform platform = Platform::linux_kernel;
    /// Its tracer cannot follow single processes, so if it has switches, it has all.
    bool is_system_wide = false;
    /// perf was asked for its own records of switches.
    bool has_switch_records = false;
};

inline std::string_view name_of(Source::Platform platform) {
    static constexpr std::string_view names[] = {"linux", "zephyr", "other"};
    return names[static_cast<std::size_t>(platform)];
}

/// PROC_PID_INIT_INO. The IDs in the fields of tracepoints count in this namespace.
inline constexpr std::uint64_t initial_pid_namespace = 0xEFFFFFFC;

}  // namespace braid::process
