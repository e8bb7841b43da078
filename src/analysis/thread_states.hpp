#pragma once

#include <memory>
#include <vector>

#include "analysis/activity.hpp"
#include "base/integer_map.hpp"

namespace braid::analysis {

/// Any two times in this range can be subtracted. Only a damaged trace has others.
inline constexpr Time furthest_time = (Time{1} << 62) - 1;

/// The event that is being analysed.
struct Current {
    /// Held within `furthest_time`.
    Time time = 0;
    bool is_chosen = true;
    /// It is no event, but what follows one.
    bool is_change = false;
};

/// What is open in one thread. Nothing in it depends on another thread.
struct OpenSpans {
    /// Scopes and instrumented functions.
    std::vector<Span> nested;
    /// How many of the first `indexed_depth` have each key. Without it, every end that matches nothing would
    /// search a deep stack to the bottom.
    IntegerMap<std::uint64_t, std::uint32_t> indexed_keys;
    std::size_t indexed_depth = 0;
    /// The thread's own scopes may be missing until then.
    Time hidden_until = timeline::no_time;

    std::vector<Span> decoded;
    /// Counts the decoded calls that began before the range too.
    std::uint32_t decoded_depth = 0;

    /// Its name is null outside a system call.
    Span system_call;
    bool call_is_numbered = false;
    /// Two tracepoints report the call, one by name and one by number.
    bool call_is_doubled = false;
    /// By the name of a call: the source whose events for it count.
    IntegerMap<std::uint32_t, std::uint32_t> call_sources;

    bool any() const { return !nested.empty() || !decoded.empty() || system_call.name; }
};

/// Another core may be working on it, so it shares no cache line.
struct alignas(64) Schedule {
    enum class Phase : std::uint8_t {
        unknown,
        /// It wrote an event, so it ran; whether it went on doing so shows only if its switches are traced.
        presumed,
        running,
        runnable,
        asleep,
        ended,
    };

    /// As ThreadState's, whose cache line the reader keeps changing.
    const Thread* thread = nullptr;
    Phase phase = Phase::unknown;
    Time since = 0;
    /// Where its last interval ended.
    Time accounted = timeline::no_time;
    /// The source that last reported its state.
    std::optional<std::uint32_t> source;
    std::int32_t cpu = no_id;
    const Name* sleeps_in = nullptr;
    /// In which it leaves, or has left, its processor.
    std::uint32_t stack = 0;
    /// When it left a processor, and for how long it was away the last time, if no gap came between.
    std::optional<Time> left_at;
    std::optional<Time> last_absence;
    /// A waker started on it while it was still on its processor.
    std::optional<Time> early_wake_up;
    bool is_woken = false;
    /// The trace has its switches, rather than only naming it in those of others.
    bool is_followed = false;
    /// Only a wake-up would show that its sleep is not its end.
    bool may_be_dead = false;
    /// Only a wake-up would show that it sleeps, and was not preempted.
    bool may_be_runnable = false;
    /// It is on the Scheduler's list.
    bool is_active = false;
};

struct ThreadState {
    const Thread* thread = nullptr;
    std::uint32_t described_revision = 0;
    /// It is on the list of those that may have something open.
    bool is_active = false;
    /// A tracepoint has switched it out, and perf's own record of that may follow.
    bool awaits_record = false;
    /// Of its thread.
    bool is_stand_in = false;
    std::uint32_t machine = 0;
    std::uint32_t slot = 0;
    /// What meaning::TaskEvent has said of it since it last arrived.
    bool is_blocked = false;
    bool has_left = false;
    Time last_event = timeline::no_time;
    /// See ScheduleSlices::see_activity.
    std::uint64_t active_in_epoch = 0;
    OpenSpans spans;
    Schedule schedule;
};

/// The state of each thread that is not forgotten.
class ThreadStates {
public:
    explicit ThreadStates(Sink& sink) : sink_(sink) {}

    [[gnu::always_inline]] ThreadState& of(const Thread& thread) {
        ThreadState* state = find(thread);
        return state && state->described_revision == thread.revision ? *state : describe(thread);
    }

    /// Null if nothing has been seen of it.
    [[gnu::always_inline]] ThreadState* find(const Thread& thread) const {
        ThreadState* state = thread.slot < states_.size() ? states_[thread.slot].get() : nullptr;
        return state && state->thread == &thread ? state : nullptr;
    }

    void activate(ThreadState& state) {
        if (!state.is_active) active_.push_back(&state);
        state.is_active = true;
    }

    /// Calls `visit` for each thread that may have something open.
    template <typename Visit>
    void for_each_active(const Visit& visit) {
        for (ThreadState* state : std::exchange(active_, {})) {
            state->is_active = false;
            if (!state->thread) continue;
            visit(*state);
            if (state->spans.any()) activate(*state);
        }
    }

    /// Describes those whose names or processes became known after their last events.
    void refresh() {
        for (const std::unique_ptr<ThreadState>& state : states_) {
            if (state && state->thread) of(*state->thread);
        }
    }

    void forget(ThreadState& state) {
        sink_.forget(*state.thread);
        state = {.is_active = state.is_active, .schedule = {.is_active = state.schedule.is_active}};
    }

private:
    [[gnu::noinline]] ThreadState& describe(const Thread& thread) {
        if (thread.slot >= states_.size()) states_.resize(thread.slot + 1);
        std::unique_ptr<ThreadState>& state = states_[thread.slot];
        if (!state) state = std::make_unique<ThreadState>();
        if (state->thread != &thread) {
            state->thread = state->schedule.thread = &thread;
            state->is_stand_in = thread.is_stand_in();
            state->machine = thread.machine().index;
            state->slot = thread.slot;
        }
        state->described_revision = thread.revision;
        sink_.describe(thread);
        return *state;
    }

    Sink& sink_;
    /// By slot.
    std::vector<std::unique_ptr<ThreadState>> states_;
    std::vector<ThreadState*> active_;
};

}  // namespace braid::analysis
