#pragma once

#include <sys/types.h>

#include <csignal>

#include "record/signal_witness.hpp"

namespace braid::record {

/// Holds signals back while a recording is set up, and then notes them instead of dying.
class Signals {
public:
    Signals();

    /// For the command, between fork and exec.
    void restore() const;
    /// Signals that another process sends are passed on to `receiver`, if there is one. Those from the
    /// terminal have reached it already, and so have those that `witness` saw.
    void listen(pid_t receiver, const SignalWitness* witness = nullptr) const;
    static void stop_forwarding();

    /// Whether a signal has asked for an end since the last call.
    static bool take_stop_request();

    /// After Ctrl-C at the terminal, dies of it, which is how a shell knows to stop its script.
    static void end_if_interrupted();

private:
    sigset_t mask_{};
    struct sigaction on_pipe_{};
    struct sigaction on_file_size_{};
    struct sigaction on_child_{};
};

}  // namespace braid::record
