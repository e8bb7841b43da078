#pragma once

#include <functional>

#include "analysis/relay.hpp"
#include "analysis/scheduler.hpp"
#include "process/source.hpp"

namespace braid::analysis {

/// Divides each event of the scheduler into steps of single threads, and settles what ties those together:
/// who has each processor. A Scheduler then takes each step at once, or else the threads are shared among
/// several, which take slices on other cores.
class ScheduleSlices {
public:
    using Reason = ScheduleStep::Reason;

    ScheduleSlices(std::span<const process::Source> sources, const Coverage& coverage, Sink& sink,
                   const Current& current);

    /// Each Scheduler gets a sink of its own from `add_sink`.
    void use(Jobs& jobs, const std::function<Sink&()>& add_sink);

    /// Call this for each event that a thread wrote itself.
    void see_activity(ThreadState& state) {
        state.last_event = current_.time;
        // Only a switch or a change can make its state unknown again.
        if (state.active_in_epoch != epoch_) add_activity(state);
    }

    /// For the kinds of step that concern no other thread.
    void see(ScheduleStep::Kind kind, ThreadState& state, const Event& event);
    void see_stack(ThreadState& state, std::uint32_t stack, const Event& event);
    /// The source of `event` turns out to have the switches of every thread.
    void follow_all(const Event& event) { note(event, &ScheduleSource::follows_all); }
    /// `is_record` tells perf's records from the scheduler's tracepoint.
    void switch_out(ThreadState& state, Reason reason, const Name* system_call, bool is_record,
                    const Event& event);
    void switch_in(ThreadState& state, bool is_record, const Event& event);
    /// `is_in_interrupt` is what the event itself says.
    void wake_up(ThreadState& state, const ThreadState& running, ScheduleStep::Stage stage,
                 bool is_in_interrupt, const Event& event);
    /// `change` is 1 at the entry to an interrupt, and -1 at its exit.
    void see_interrupt(const ThreadState& running, int change, const Event& event);

    /// Waits until every step has been taken. Call this before a change to the coverage.
    void catch_up();
    /// The same for one thread, before it changes or its Schedule is read.
    Scheduler& catch_up(const ThreadState& state);

    /// As Scheduler's, for all threads.
    void interrupt(const timeline::Gap& gap);
    void finish(Time time);

private:
    using Share = Relay<Scheduler, ScheduleSlice>;

    void note(const Event& event, bool ScheduleSource::* fact) {
        if (!(shared_.sources[event.source].*fact)) learn(event, fact);
    }
    void learn(const Event& event, bool ScheduleSource::* fact);
    void add_activity(ThreadState& state);
    void add(const ScheduleStep& step);
    void add(ScheduleStep step, const Event& event);
    Share& share_of(const ThreadState& state) { return *shares_[state.slot & (shares_.size() - 1)]; }
    static void make_room(Share& share);
    Scheduler& ready(Scheduler& scheduler);
    void for_each_scheduler(const auto& visit);

    const Current& current_;
    std::uint64_t epoch_ = 1;
    alignas(64) Scheduler::Shared shared_;
    Scheduler alone_;
    /// By the low bits of a thread's slot. Without any, `alone_` has all threads.
    std::vector<std::unique_ptr<Share>> shares_;
};

}  // namespace braid::analysis
