#pragma once

#include <optional>

#include "analysis/scheduler.hpp"
#include "base/jobs.hpp"

namespace braid::analysis {

/// Gives a Scheduler its steps: at once, or a slice at a time while the reader goes on to the next.
class ScheduleSlices {
public:
    ScheduleSlices(std::span<const process::Source> sources, const Coverage& coverage, Sink& sink,
                   const Current& current)
        : current_(current), scheduler_(sources, coverage, sink) {}

    void use(Jobs& jobs);

    /// Call this for each event that a thread wrote itself.
    void see_activity(ThreadState& state) {
        state.last_event = current_.time;
        // Only another step or a change can make its state unknown again.
        if (state.active_in_epoch != epoch_) add_activity(state);
    }

    /// Fills in the step's time, and where it happened.
    void add(ScheduleStep step, const Event& event);

    /// Waits until it has taken every step. Call this before a change to the coverage or to the threads, and
    /// before reading a Schedule.
    Scheduler& catch_up();

private:
    void add_activity(ThreadState& state);
    void add(const ScheduleStep& step);
    void pass_on();
    void take_all(std::span<const ScheduleStep> steps);

    const Current& current_;
    std::uint64_t epoch_ = 1;
    /// Without a job, a slice is one step.
    std::vector<ScheduleStep> filling_{1};
    std::size_t filled_ = 0;
    /// The job's, and so on a cache line of its own.
    alignas(64) std::vector<ScheduleStep> taking_;
    Scheduler scheduler_;
    alignas(64) std::optional<Job> job_;
};

/// In place: copying a step that was only just stored would stall.
[[gnu::always_inline]] inline void ScheduleSlices::add(const ScheduleStep& step) {
    filling_[filled_] = step;
    if (++filled_ == filling_.size()) pass_on();
}

[[gnu::always_inline]] inline void ScheduleSlices::add(ScheduleStep step, const Event& event) {
    step.time = current_.time;
    step.is_chosen = current_.is_chosen;
    step.cpu = event.cpu;
    step.source = event.source;
    epoch_ += step.kind != ScheduleStep::Kind::system_call_entry;
    add(step);
}

}  // namespace braid::analysis
