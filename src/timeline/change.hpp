#pragma once

#include <variant>

#include "timeline/gap.hpp"
#include "timeline/thread.hpp"

/// What happens between two batches of events.
namespace braid::timeline {

/// The events before this include its first.
struct SourceBegan {
    std::uint32_t source;
    Time time;
};

struct ThreadEnded {
    const Thread* thread;
    Time time;
    /// Otherwise it ended at some time before, and only now is that known.
    bool is_time_known;
};

/// No later event has this handle, and its slot goes to another thread.
struct ThreadForgotten {
    const Thread* thread;
};

/// The thread called `exec`. `former` is the thread itself or, if it was not the main thread, the one that
/// it was until it took over the process's ID.
struct ProgramReplaced {
    const Thread* thread;
    const Thread* former;
    Time time;
};

/// Its last thread has ended.
struct ProcessEnded {
    const Process* process;
    Time time;
};

using Change = std::variant<SourceBegan, Gap, ThreadEnded, ThreadForgotten, ProgramReplaced, ProcessEnded>;

}  // namespace braid::timeline
