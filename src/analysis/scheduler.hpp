#pragma once

#include "analysis/coverage.hpp"
#include "analysis/thread_states.hpp"
#include "process/source.hpp"

namespace braid::analysis {

/// What an event tells the Scheduler. It refers to nothing of the event's batch, so it can wait.
struct ScheduleStep {
    using Reason = timeline::meaning::Switch::Reason;
    using Stage = timeline::meaning::WakeUp::Stage;

    enum class Kind : std::uint8_t {
        /// The thread wrote an event itself.
        activity,
        system_call_entry,
        /// The scheduler's tracepoint, from `thread` to `other`.
        context_switch,
        /// perf's records.
        record_in,
        record_out,

        exec,
        exit,
        /// `other` wakes `thread`.
        wake,

        interrupt_entry,
        interrupt_exit,
    };

    Time time = 0;
    ThreadState* thread = nullptr;
    ThreadState* other = nullptr;
    /// The one that a thread leaves its processor in.
    const Name* system_call = nullptr;
    std::int32_t cpu = no_id;
    std::uint16_t source = 0;
    Kind kind = Kind::activity;
    Reason reason = Reason::preempted;
    Stage stage{};
    bool is_chosen = true;
    /// A switch shows that its source has those of every thread.
    bool follows_all = false;
    /// A wake-up says so itself.
    bool is_in_interrupt = false;
};

/// Turns switches and wake-ups into intervals. A trace may follow one process, have both the tracepoint and
/// perf's record of a switch, or have lost some: an interval is reported only if both its ends were seen, and
/// no gap lies between them. A step touches nothing of a ThreadState but its `schedule`.
class Scheduler {
public:
    Scheduler(std::span<const process::Source> sources, const Coverage& coverage, Sink& sink);

    void take(const ScheduleStep& step);

    /// Call this before any of the following.
    void move_to(const Current& current) { current_ = current; }
    void interrupt(const timeline::Gap& gap);
    void end_thread(ThreadState& state, const timeline::ThreadEnded& ended);
    /// `state` runs on where `former` did.
    void take_over(ThreadState& state, ThreadState& former);
    /// Ends each thread's last state, where the trace does.
    void finish(Time time);

private:
    using Phase = Schedule::Phase;
    using Reason = ScheduleStep::Reason;
    enum class Witness : std::uint8_t { tracepoint, record };

    struct Cpu {
        ThreadState* current = nullptr;
        Time accounted = timeline::no_time;
        int interrupts = 0;
    };

    struct Source {
        bool has_switches = false;
        bool has_wake_ups = false;
        bool has_waking = false;
        /// It has the switches of every thread.
        bool follows_all = false;
    };

    Cpu* find_cpu(const ThreadState& state, std::int32_t number);
    void leave_cpu(ThreadState& state);
    void enter(ThreadState& state, Phase phase);
    void forget(ThreadState& state);
    void for_each_active(const auto& visit);
    void report(ThreadState& state, StateInterval interval);
    void report_running(ThreadState& state, std::uint32_t source, std::int32_t cpu, Time end);
    void switch_out(const ScheduleStep& step, Witness witness);
    void switch_in(ThreadState& state, const ScheduleStep& step, Witness witness);
    void wake_up(const ScheduleStep& step);
    void see_task_record(const ScheduleStep& step);
    void finish(ThreadState& state, Time time);
    bool is_followed(const Schedule& schedule) const {
        return schedule.is_followed || (schedule.source && sources_[*schedule.source].follows_all);
    }

    const Coverage& coverage_;
    Sink& sink_;
    Current current_;
    std::vector<Source> sources_;
    /// By machine and number.
    std::vector<std::vector<Cpu>> cpus_;
    /// The threads whose state may be known.
    std::vector<ThreadState*> active_;
};

}  // namespace braid::analysis
