#pragma once

#include "analysis/coverage.hpp"
#include "analysis/processors.hpp"

namespace braid::analysis {

/// What an event means for one thread. It refers to nothing of the event's batch, so it can wait.
struct ScheduleStep {
    using Reason = timeline::meaning::Switch::Reason;
    using Stage = timeline::meaning::WakeUp::Stage;

    enum class Kind : std::uint8_t {
        /// The thread wrote an event itself.
        activity,
        system_call_entry,
        switch_in,
        switch_out,
        /// Another thread came onto `cpu`, and this one was not seen to leave it.
        displacement,
        exec,
        exit,
        wake_up,
        /// It comes just before perf's record of a switch out, and just after the tracepoint.
        stack,
    };

    Time time = 0;
    ThreadState* thread = nullptr;
    /// Of a wake-up, if it is known.
    const Thread* waker = nullptr;
    /// Of a switch out: the one that it leaves in, and since when it can have had the processor.
    const Name* system_call = nullptr;
    Time free_since = timeline::no_time;
    std::int32_t cpu = no_id;
    std::uint32_t stack = 0;
    std::uint16_t source = 0;
    Kind kind = Kind::activity;
    Reason reason = Reason::preempted;
    Stage stage{};
    bool is_chosen = true;
    /// A switch is known from perf's record, not from the scheduler's tracepoint.
    bool is_record = false;
    bool wakes_itself = false;
};

/// Steps that wait. The vector keeps its size, so that a step is stored without a call.
struct ScheduleSlice {
    std::vector<ScheduleStep> steps;
    std::size_t size = 0;
};

/// What a source has turned out to record.
struct ScheduleSource {
    bool has_switches = false;
    bool has_wake_ups = false;
    bool has_waking = false;
    /// It has the switches of every thread.
    bool follows_all = false;
};

/// Turns the switches and wake-ups of some threads into intervals. A trace may follow one process, have both
/// the tracepoint and perf's record of a switch, or have lost some: an interval is reported only if both its
/// ends were seen, and no gap lies between them. A step touches nothing but its own thread's Schedule.
class Scheduler {
public:
    /// What all Schedulers of a reading refer to. Steps only read the first two.
    struct Shared {
        const Coverage& coverage;
        std::vector<ScheduleSource> sources;
        alignas(64) Processors processors;
    };

    Scheduler(Shared& shared, Sink& sink) : shared_(shared), coverage_(shared.coverage), sink_(sink) {}

    void take(const ScheduleStep& step);
    void take(ScheduleSlice& slice);

    /// Call this before any of the following, which are for the reader's thread.
    void move_to(const Current& current) { current_ = current; }
    void interrupt(const timeline::Gap& gap);
    void end_thread(ThreadState& state, const timeline::ThreadEnded& ended);
    /// `state` runs on where `former` did, which may be another Scheduler's.
    void take_over(ThreadState& state, ThreadState& former);
    /// Ends each thread's last state, where the trace does.
    void finish(Time time);

private:
    using Phase = Schedule::Phase;
    using Reason = ScheduleStep::Reason;

    void enter(ThreadState& state, Phase phase);
    static void forget(Schedule& schedule);
    void for_each_active(const auto& visit);
    void report(Schedule& schedule, StateInterval interval);
    void report_running(Schedule& schedule, std::uint32_t source, StateInterval interval);
    void stop_running(ThreadState& state, std::uint32_t source, Time end);
    void switch_out(const ScheduleStep& step);
    void switch_in(const ScheduleStep& step);
    void wake_up(const ScheduleStep& step);
    void see_task_record(const ScheduleStep& step);
    void finish(ThreadState& state, Time time);
    bool is_followed(const Schedule& schedule) const {
        return schedule.is_followed || (schedule.source && shared_.sources[*schedule.source].follows_all);
    }

    Shared& shared_;
    const Coverage& coverage_;
    Sink& sink_;
    Current current_;
    /// The threads whose state may be known.
    std::vector<ThreadState*> active_;
};

}  // namespace braid::analysis
