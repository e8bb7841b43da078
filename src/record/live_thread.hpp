#pragma once

#include <algorithm>

#include "record/processes.hpp"

namespace braid::record {

/// The ID under which /proc and the kernel give a process's memory and files. That is its own, unless its
/// main thread has exited and left others running.
inline pid_t live_thread_of(pid_t process) {
    if (has_main_thread(process)) return process;
    const std::vector<pid_t> threads = threads_of(process);
    const auto live = std::ranges::find_if(threads, has_main_thread);
    return live == threads.end() ? process : *live;
}

}  // namespace braid::record
