#pragma once

#include "analysis/threads.hpp"

namespace braid::analysis {

/// Turns switches and wake-ups into intervals. A trace may follow one process, have both the tracepoint and
/// perf's record of a switch, or have lost some: an interval is reported only if both its ends were seen.
class Scheduler {
public:
    enum class Reason : std::uint8_t { preempted, sleeps, sleeps_or_exits, exits };
    enum class Witness : std::uint8_t { tracepoint, record };

    Scheduler(Threads& threads, Sink& sink) : threads_(threads), sink_(sink) {}

    /// Null if unknown.
    ThreadRecord* current(std::int32_t cpu) const {
        return static_cast<std::size_t>(cpu) < cpus_.size() ? cpus_[cpu].current : nullptr;
    }
    bool in_interrupt(std::int32_t cpu) const {
        return static_cast<std::size_t>(cpu) < cpus_.size() && cpus_[cpu].interrupts > 0;
    }
    void count_interrupt(std::int32_t cpu, int change);

    void wrote_event(ThreadRecord& thread, Time time) {
        thread.last_event = time;
        if (thread.phase == Phase::unknown && thread.tid > 0) [[unlikely]] {
            enter(thread, Phase::presumed, time);
        }
    }
    void switch_out(ThreadRecord& thread, std::int32_t cpu, Time time, Reason reason, Witness witness);
    void switch_in(ThreadRecord& thread, std::int32_t cpu, Time time, Witness witness);
    void wake(ThreadRecord& thread, const Thread* waker, Time time);
    void exit(ThreadRecord& thread, Time time);
    /// The trace has the switches of every thread.
    void follow_all() { follows_all_ = true; }

    /// After a loss.
    void forget(ThreadRecord& thread);
    void finish(ThreadRecord& thread, Time time);
    void reset();

private:
    using Phase = ThreadRecord::Phase;
    struct Cpu {
        ThreadRecord* current = nullptr;
        Time accounted = timeline::no_time;
        int interrupts = 0;
    };

    Cpu* find_cpu(std::int32_t number);
    void enter(ThreadRecord& thread, Phase phase, Time time);
    void report(ThreadRecord& thread, StateInterval interval);
    void report_running(ThreadRecord& thread, std::int32_t cpu, Time time);
    bool is_followed(const ThreadRecord& thread) const { return thread.followed || follows_all_; }

    Threads& threads_;
    Sink& sink_;
    std::vector<Cpu> cpus_;
    bool has_switches_ = false;
    bool has_wake_ups_ = false;
    bool follows_all_ = false;
};

}  // namespace braid::analysis
