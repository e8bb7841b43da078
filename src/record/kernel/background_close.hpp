#pragma once

#include <fcntl.h>

#include <initializer_list>

#include "base/descriptor.hpp"

namespace braid::record {

/// The kernel takes tens of milliseconds to close each tracepoint. This leaves that wait to a child, which
/// holds copies of this thread's descriptors until `close_own` has returned.
template <typename Close>
void close_in_child(const Close& close_own) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return close_own();
    const Descriptor released(ends[0]);
    Descriptor holding(ends[1]);
    if (fork() == 0) {
        // Nothing may wait on this process: not a reader of our output, nor an unmount.
        for (const int inherited : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
            close(inherited);
        }
        holding.close();
        char nothing = 0;
        _exit(chdir("/") == 0 && read(released.get(), &nothing, 1) == 0 ? 0 : 1);
    }
    close_own();
}

}  // namespace braid::record
