#pragma once

#include "analysis/spans.hpp"
#include "process/source.hpp"

namespace braid::analysis {

/// Turns switches and wake-ups into intervals. A trace may follow one process, have both the tracepoint and
/// perf's record of a switch, or have lost some: an interval is reported only if both its ends were seen, and
/// no gap lies between them.
class Scheduler {
public:
    Scheduler(std::span<const process::Source> sources, ThreadStates& threads, const Spans& spans,
              const Coverage& coverage, Sink& sink, const Current& current);

    /// Call this for each event that a thread wrote itself.
    void see_activity(ThreadState& state) {
        state.schedule.last_event = current_.time;
        if (state.schedule.phase == Phase::unknown && !state.thread->is_stand_in()) [[unlikely]] {
            enter(state, Phase::presumed);
        }
    }

    void see_switch(ThreadState& previous, const timeline::meaning::Switch& meaning, const Event& event);
    void see_switch_record(ThreadState& state, const timeline::meaning::SwitchRecord& meaning,
                           const Event& event);
    void see_wake_up(const timeline::meaning::WakeUp& meaning, const Event& event);
    /// `change` is 1 for an entry and -1 for an exit.
    void see_interrupt(const Event& event, int change);
    /// perf's record of an `exec` or an exit, which shows that it follows the thread.
    void see_task_record(ThreadState& state, const Event& event, bool is_exit);

    void interrupt(const timeline::Gap& gap);
    void end_thread(ThreadState& state, const timeline::ThreadEnded& ended);
    /// `state` runs on where `former` did.
    void take_over(ThreadState& state, ThreadState& former);
    /// Ends its last state, where the trace does.
    void finish(ThreadState& state, Time time);

private:
    using Phase = Schedule::Phase;
    using Reason = timeline::meaning::Switch::Reason;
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

    Cpu* find_cpu(const Thread& thread, std::int32_t number);
    void leave_cpu(ThreadState& state);
    void enter(ThreadState& state, Phase phase);
    void forget(ThreadState& state);
    void report(ThreadState& state, StateInterval interval);
    void report_running(ThreadState& state, std::uint32_t source, std::int32_t cpu, Time end);
    void switch_out(ThreadState& state, const Event& event, Reason reason, Witness witness);
    void switch_in(ThreadState& state, const Event& event, Witness witness);
    bool is_followed(const Schedule& schedule) const {
        return schedule.is_followed || (schedule.source && sources_[*schedule.source].follows_all);
    }

    ThreadStates& threads_;
    const Spans& spans_;
    const Coverage& coverage_;
    Sink& sink_;
    const Current& current_;
    std::vector<Source> sources_;
    /// By machine and number.
    std::vector<std::vector<Cpu>> cpus_;
};

}  // namespace braid::analysis
