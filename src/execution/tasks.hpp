#pragma once

#include "execution/trace.hpp"

namespace braid::execution {

/// Where the cores of a trace without a kernel's records went from one stack to another, as an RTOS does.
struct Tasks {
    struct Switch {
        /// Before which step; see `length_of`.
        std::uint64_t position = 0;
        /// A task, or the core itself.
        const Thread* next = nullptr;
        /// Where the thread that leaves will go on; 0 if that is not known, or it never does.
        std::uint64_t resumes_at = 0;
    };

    /// By the thread that stands for the core, in order.
    std::map<const Thread*, std::vector<Switch>> switches;
};

/// The first call takes a pass over the whole of such a trace.
const Tasks& tasks_of(Trace& trace);

}  // namespace braid::execution
