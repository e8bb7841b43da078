#pragma once

#include <sys/types.h>

#include <optional>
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

}  // namespace braid::record
