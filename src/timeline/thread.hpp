#pragma once

#include <memory>
#include <string>

#include "timeline/career.hpp"
#include "timeline/event.hpp"

/// Who events belong to. Each `index` is dense, counts in order of appearance, and is never used again, so
/// two readings of the same range agree on it. process::Tracker makes these objects.
namespace braid::timeline {

/// One boot of one kernel. Processor numbers mean something only within it.
struct Machine {
    std::uint32_t index = 0;
    /// The index of its first PID namespace, whose label stands for it.
    std::uint32_t first_namespace = 0;
};

/// Process and thread IDs mean something only within one.
struct PidNamespace {
    std::uint32_t index = 0;
    const Machine* machine = nullptr;
    /// The host name, with a number after it if an earlier namespace has the same.
    std::string label;
};

/// One life of one process ID. Each namespace has one with `no_id`, for the threads whose process is unknown.
struct Process {
    std::uint32_t index = 0;
    std::int32_t pid = no_id;
    const PidNamespace* pid_namespace = nullptr;
    /// That of its main thread; null if unknown.
    const std::string* name = nullptr;
    Career career;
};

/// One life of one thread ID. Some are stand-ins, one for each processor: `tid == 0` is its idle thread, and
/// `tid == no_id` has its events whose thread is unknown.
///
/// A handle lasts until the batch that reports ThreadForgotten has been read. Use `keep` to hold one longer.
struct Thread : std::enable_shared_from_this<Thread> {
    std::uint32_t index = 0;
    /// Dense among the threads that are not forgotten, for state that is kept in a vector.
    std::uint32_t slot = 0;
    /// Grows when `name` or `process` changes.
    std::uint32_t revision = 0;
    std::int32_t tid = no_id;
    /// The processor of a stand-in.
    std::int32_t cpu = no_id;
    /// The latest so far; null if unknown. Event::thread_name is the one at the time of the event.
    const std::string* name = nullptr;
    /// Never null.
    std::shared_ptr<Process> process;

    bool is_stand_in() const { return tid <= 0; }
    std::int32_t pid() const { return process->pid; }
    const PidNamespace& pid_namespace() const { return *process->pid_namespace; }
    const Machine& machine() const { return *pid_namespace().machine; }
    /// Empty if unknown.
    std::string_view name_text() const { return name ? *name : std::string_view(); }
    std::shared_ptr<const Thread> keep() const { return shared_from_this(); }
};

}  // namespace braid::timeline
