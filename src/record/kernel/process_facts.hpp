#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/descriptor.hpp"

// What can be asked about a process while it exists. A bare ID may have gone to another meanwhile, and the
// caller has to rule that out.

namespace braid::record {

/// Whether /proc counts IDs as this process does, which it does not if it is another PID namespace's.
bool is_proc_ours();

struct ArgumentList {
    /// Each has a NUL after it. Empty in the middle of an `exec`, and once the process exits.
    std::string bytes;
    bool is_cut = false;
};

/// All are of one program, and nothing is from its environment.
ArgumentList read_arguments(pid_t process);

struct ProcessState {
    /// Not once its parent has waited for it.
    bool exists = false;
    pid_t parent = 0;
    /// Its main thread is exiting or has exited.
    bool is_exiting = false;
    /// Only if it is exiting, and we may know.
    bool has_status = false;
    /// As `wait` gives it.
    int status = 0;
};

ProcessState read_state(pid_t process);

/// A pidfd, which stays with its process when the ID goes to another. Linux has them from 5.3.
class ProcessHandle {
public:
    ProcessHandle() = default;
    explicit ProcessHandle(pid_t process);

    explicit operator bool() const { return static_cast<bool>(file_); }
    /// Until its parent has waited for it.
    bool has_its_id() const;
    /// As `wait` gave it to the parent. Linux keeps that from 6.15.
    std::optional<int> status() const;

private:
    Descriptor file_;
};

/// Before Linux 6.15, a status is gone once the parent has waited, which may be microseconds after the exit.
/// The tracepoint of `exit_group` has it, but slows every system call a little, and so serves only there.
class ExitCalls {
public:
    struct Call {
        pid_t process = 0;
        std::uint64_t time = 0;
        /// As `wait` gives it.
        int status = 0;
    };

    /// Nothing if this kernel keeps statuses, or its tracepoints are out of reach.
    static std::optional<ExitCalls> find_if_needed();

    /// `common` samples the identifier, the thread, the time and the processor.
    perf_event_attr attributes(perf_event_attr common) const;
    std::optional<Call> read(std::span<const char> sample) const;

private:
    std::uint64_t tracepoint_ = 0;
    /// Of the argument's lowest byte, in the raw data.
    std::size_t code_offset_ = 0;
};

}  // namespace braid::record
