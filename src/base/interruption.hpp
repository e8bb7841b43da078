#pragma once

namespace braid {

/// From now on Ctrl-C, SIGTERM and SIGHUP erase the status line before they end the process, which they still
/// do at once, unless work has shown that it polls or a Cleanup exists. A second signal never waits.
void catch_interruptions();

/// Whether to stop. A process that has asked once gets a second to end by itself.
bool is_interrupted();

/// Throws an Error, which whoever calls `end_if_interrupted` need not show.
void throw_if_interrupted();

/// Ends the process by the signal that it caught, so that a shell's loop stops too.
void end_if_interrupted();

/// While one exists, the first signal waits as long as it takes.
class Cleanup {
public:
    Cleanup();
    Cleanup(const Cleanup&) = delete;
    Cleanup& operator=(const Cleanup&) = delete;
    ~Cleanup();
};

}  // namespace braid
