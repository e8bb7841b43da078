#pragma once

#include <sys/types.h>

#include "base/descriptor.hpp"
#include "record/user.hpp"

namespace braid::record {

/// A signal does not say whether it was sent to the process or to its group. This is another process of the
/// group, which gets only those of the second kind.
class SignalWitness {
public:
    /// The signals of interest must be blocked. Without the right to another process, it witnesses nothing.
    explicit SignalWitness(const std::optional<SudoUser>& sudo_user);
    SignalWitness(const SignalWitness&) = delete;
    SignalWitness& operator=(const SignalWitness&) = delete;
    ~SignalWitness();

    pid_t process() const { return process_; }
    /// Whether `sender` has just sent this signal to the group. Safe in a signal handler.
    bool has_seen(int number, pid_t sender) const;

private:
    Descriptor channel_;
    pid_t process_ = -1;
};

}  // namespace braid::record
