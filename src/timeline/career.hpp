#pragma once

#include <memory>
#include <string>
#include <vector>

#include "timeline/event.hpp"

namespace braid::timeline {

/// One program that a process ran.
struct Command {
    /// Empty if the trace lacks them.
    std::vector<std::string> arguments;
    /// The last of them are missing.
    bool is_cut = false;
    /// Of the executable; empty if unknown.
    std::string path;
};

/// What a trace has said of a process so far: where it came from, what it ran and how it ended.
struct Career {
    std::int32_t parent_pid = no_id;
    /// The index of the process that forked it, if the trace has that.
    std::optional<std::uint32_t> parent;
    /// Its fork, or without one its first `exec`.
    Time start = no_time;
    Time end = end_of_time;

    /// The latest few that it executed, or was found running, in order.
    std::vector<std::shared_ptr<Command>> commands;
    /// What its parent ran when it forked; null if unknown.
    std::shared_ptr<const Command> inherited;
    /// The next mapping is that of the executable.
    bool awaits_path = false;
    /// perf's records tell of each `exec`, so the tracepoint only repeats them.
    bool has_exec_records = false;

    /// At most one of these is known.
    std::optional<int> exit_code;
    std::optional<int> signal;

    /// Null if unknown.
    std::shared_ptr<const Command> command() const { return commands.empty() ? inherited : commands.back(); }
};

}  // namespace braid::timeline
