#include "analysis/scheduler.hpp"

#include <algorithm>
#include <utility>

namespace braid::analysis {

Scheduler::Cpu* Scheduler::find_cpu(std::int32_t number) {
    constexpr std::size_t most_cpus = 1 << 16;
    const auto index = static_cast<std::size_t>(number);
    if (index >= most_cpus) return nullptr;
    if (index >= cpus_.size()) cpus_.resize(index + 1);
    return &cpus_[index];
}

void Scheduler::count_interrupt(std::int32_t cpu, int change) {
    if (Cpu* found = find_cpu(cpu)) found->interrupts = std::clamp(found->interrupts + change, 0, 8);
}

void Scheduler::enter(ThreadRecord& thread, Phase phase, Time time) {
    if (current(thread.cpu) == &thread) cpus_[thread.cpu].current = nullptr;
    thread.phase = phase;
    thread.since = time;
    thread.woken = false;
    thread.may_be_dead = false;
    threads_.activate(thread);
}

void Scheduler::report(ThreadRecord& thread, StateInterval interval) {
    interval.begin = std::max({interval.begin, thread.since, thread.accounted});
    if (interval.end <= interval.begin) return;
    thread.accounted = interval.end;
    sink_.state(thread, interval);
}

void Scheduler::report_running(ThreadRecord& thread, std::int32_t cpu, Time time) {
    Cpu* found = find_cpu(cpu);
    const Time begin = found ? found->accounted : timeline::no_time;
    if (found) found->accounted = std::max(begin, time);
    report(thread, {.begin = begin, .end = time, .cpu = found ? cpu : no_id});
}

void Scheduler::switch_out(ThreadRecord& thread, std::int32_t cpu, Time time, Reason reason,
                           Witness witness) {
    has_switches_ = true;
    if (thread.tid <= 0 || thread.phase == Phase::ended) return;
    const bool by_record = witness == Witness::record;
    if (std::exchange(thread.awaits_record, !by_record) && by_record) return;
    thread.followed = true;
    if (thread.phase == Phase::presumed || (thread.phase == Phase::running && thread.cpu == cpu)) {
        report_running(thread, cpu, time);
    }
    enter(thread,
          reason == Reason::preempted ? Phase::runnable
          : reason == Reason::exits   ? Phase::ended
                                      : Phase::asleep,
          time);
    thread.exiting |= reason == Reason::exits;
    thread.may_be_dead = reason == Reason::sleeps_or_exits;
    thread.sleeps_in = thread.call.name;
}

void Scheduler::switch_in(ThreadRecord& thread, std::int32_t cpu, Time time, Witness witness) {
    has_switches_ = true;
    thread.followed |= witness == Witness::record;
    thread.awaits_record = false;
    if (witness == Witness::record && thread.phase == Phase::running && thread.cpu == cpu) return;
    Cpu* found = find_cpu(cpu);
    if (found && found->current && found->current->tid > 0) forget(*found->current);
    if (thread.tid > 0) {
        StateInterval wait{.begin = thread.since, .end = time};
        if (thread.phase == Phase::runnable && is_followed(thread)) {
            wait.state = State::runnable;
            wait.woken = thread.woken;
            report(thread, wait);
        } else if (thread.phase == Phase::asleep) {
            wait.state = State::off_cpu;
            wait.system_call = thread.sleeps_in;
            report(thread, wait);
        }
        enter(thread, Phase::running, time);
        thread.cpu = cpu;
    }
    if (!found) return;
    found->current = &thread;
    found->interrupts = 0;
}

void Scheduler::wake(ThreadRecord& thread, const Thread* waker, Time time) {
    has_wake_ups_ = true;
    if (thread.tid <= 0 || (thread.phase != Phase::asleep && thread.phase != Phase::unknown)) return;
    if (thread.phase == Phase::asleep) {
        report(thread, {thread.since, time, thread.sleeps_in, waker, no_id, State::blocked});
    }
    enter(thread, Phase::runnable, time);
    thread.woken = true;
}

void Scheduler::exit(ThreadRecord& thread, Time time) {
    if (thread.phase == Phase::running) report_running(thread, thread.cpu, time);
    if (thread.phase == Phase::presumed && has_switches_) report_running(thread, no_id, time);
    enter(thread, Phase::ended, time);
    thread.exiting = true;
}

void Scheduler::forget(ThreadRecord& thread) {
    if (current(thread.cpu) == &thread) cpus_[thread.cpu].current = nullptr;
    if (thread.phase != Phase::ended) thread.phase = Phase::unknown;
}

void Scheduler::finish(ThreadRecord& thread, Time time) {
    // perf's record of a switch comes just after the tracepoint, and is not counted as an event.
    const bool has_stirred = thread.last_event > thread.since;
    if (!is_followed(thread) || !has_switches_) return;
    if (thread.phase == Phase::running) {
        report_running(thread, thread.cpu, time);
    } else if (thread.phase == Phase::presumed) {
        report_running(thread, no_id, thread.last_event);
    } else if (thread.phase == Phase::runnable && !has_stirred) {
        report(thread, {.begin = thread.since, .end = time, .state = State::runnable});
    } else if (thread.phase == Phase::asleep && !has_stirred && !thread.may_be_dead) {
        const State state = follows_all_ && has_wake_ups_ ? State::blocked : State::off_cpu;
        report(thread, {thread.since, time, thread.sleeps_in, nullptr, no_id, state});
    }
}

void Scheduler::reset() {
    cpus_.clear();
    has_switches_ = has_wake_ups_ = follows_all_ = false;
}

}  // namespace braid::analysis
