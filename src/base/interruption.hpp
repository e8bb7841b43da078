#pragma once

namespace braid {

/// Makes Ctrl-C, SIGTERM and SIGHUP erase the status line before they end the process. They still end it at
/// once, unless the work polls for interruptions or a Cleanup exists. A second signal always ends it at once.
void catch_interruptions();

/// Whether to stop. A process that has asked once gets a second to end by itself.
bool is_interrupted();

/// Throws an Error, which whoever calls `end_if_interrupted` need not show.
void throw_if_interrupted();

/// Ends the process by the signal that it caught, so that a shell's loop stops too.
void end_if_interrupted();

/// While a Cleanup exists, the first signal does not end the process, however long the cleaning up takes.
class Cleanup {
public:
    Cleanup();
    Cleanup(const Cleanup&) = delete;
    Cleanup& operator=(const Cleanup&) = delete;
    ~Cleanup();
};

}  // namespace braid
