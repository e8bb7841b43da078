#include "analysis/scheduler.hpp"

#include <algorithm>

namespace braid::analysis {

namespace meaning = timeline::meaning;

Scheduler::Scheduler(std::span<const process::Source> sources, ThreadStates& threads, const Spans& spans,
                     const Coverage& coverage, Sink& sink, const Current& current)
    : threads_(threads), spans_(spans), coverage_(coverage), sink_(sink), current_(current) {
    for (const process::Source& source : sources) {
        sources_.push_back({.follows_all = source.is_system_wide});
    }
}

Scheduler::Cpu* Scheduler::find_cpu(const Thread& thread, std::int32_t number) {
    constexpr std::size_t most_cpus = 1 << 16;
    const auto index = static_cast<std::size_t>(number);
    if (index >= most_cpus) return nullptr;
    const std::size_t machine = thread.machine().index;
    if (machine >= cpus_.size()) cpus_.resize(machine + 1);
    if (index >= cpus_[machine].size()) cpus_[machine].resize(index + 1);
    return &cpus_[machine][index];
}

void Scheduler::leave_cpu(ThreadState& state) {
    if (state.schedule.phase != Phase::running) return;
    Cpu* cpu = find_cpu(*state.thread, state.schedule.cpu);
    if (cpu && cpu->current == &state) cpu->current = nullptr;
}

void Scheduler::enter(ThreadState& state, Phase phase) {
    leave_cpu(state);
    Schedule& schedule = state.schedule;
    schedule.phase = phase;
    schedule.since = current_.time;
    schedule.early_wake_up.reset();
    schedule.is_woken = schedule.may_be_dead = false;
    threads_.activate(state);
}

void Scheduler::forget(ThreadState& state) {
    leave_cpu(state);
    state.schedule.left_at.reset();
    if (state.schedule.phase != Phase::ended) state.schedule.phase = Phase::unknown;
}

void Scheduler::report(ThreadState& state, StateInterval interval) {
    interval.begin = std::max({interval.begin, state.schedule.since, state.schedule.accounted});
    if (interval.end <= interval.begin) return;
    state.schedule.accounted = interval.end;
    interval.is_chosen = current_.is_chosen;
    interval.is_last = current_.is_change;
    sink_.state(*state.thread, interval);
}

void Scheduler::report_running(ThreadState& state, std::uint32_t source, std::int32_t cpu, Time end) {
    Cpu* found = find_cpu(*state.thread, cpu);
    // That it was never switched in says that it ran only for as long as the source would have shown that.
    Time begin = state.schedule.phase == Phase::presumed
                     ? std::max(coverage_.start_of(source), coverage_.of_cpu(source, cpu))
                     : timeline::no_time;
    if (found) {
        begin = std::max(begin, found->accounted);
        found->accounted = std::max(found->accounted, end);
    }
    report(state, {.begin = begin, .end = end, .cpu = found ? cpu : no_id});
}

void Scheduler::switch_out(ThreadState& state, const Event& event, Reason reason, Witness witness) {
    Source& source = sources_[event.source];
    Schedule& schedule = state.schedule;
    source.has_switches = true;
    if (state.thread->is_stand_in() || schedule.phase == Phase::ended) return;
    const bool by_record = witness == Witness::record;
    if (std::exchange(schedule.awaits_record, !by_record) && by_record) return;
    schedule.is_followed = true;
    schedule.source = event.source;

    const bool was_on_cpu =
        schedule.phase == Phase::presumed || (schedule.phase == Phase::running && schedule.cpu == event.cpu);
    if (was_on_cpu) report_running(state, event.source, event.cpu, current_.time);
    // Any processor may wake or run it next.
    if (coverage_.of_kernel(event.source) > current_.time) return forget(state);

    // Where wake-ups can be missing, an old one may have had no effect, and a missing one end this sleep.
    constexpr Time longest_race = 100'000;
    const std::optional<Time> early = was_on_cpu ? schedule.early_wake_up : std::nullopt;
    const Name* system_call = spans_.system_call_of(state);
    enter(state, reason == Reason::preempted ? Phase::runnable
                 : reason == Reason::exits   ? Phase::ended
                                             : Phase::asleep);
    if (early && (source.follows_all || current_.time - *early <= longest_race))
        schedule.early_wake_up = early;
    schedule.may_be_dead = reason == Reason::sleeps_or_exits;
    schedule.sleeps_in = system_call;
    schedule.left_at = current_.time;
}

void Scheduler::switch_in(ThreadState& state, const Event& event, Witness witness) {
    Schedule& schedule = state.schedule;
    sources_[event.source].has_switches = true;
    schedule.is_followed |= witness == Witness::record;
    schedule.awaits_record = false;
    if (witness == Witness::record && schedule.phase == Phase::running && schedule.cpu == event.cpu) return;

    Cpu* cpu = find_cpu(*state.thread, event.cpu);
    if (cpu && cpu->current) forget(*cpu->current);
    if (cpu) cpu->interrupts = 0;
    if (state.thread->is_stand_in()) return;

    StateInterval wait{.begin = schedule.since, .end = current_.time};
    const bool was_woken_early = schedule.phase == Phase::asleep && schedule.early_wake_up;
    if (was_woken_early || (schedule.phase == Phase::runnable && is_followed(schedule))) {
        wait.state = State::runnable;
        wait.woken = was_woken_early || schedule.is_woken;
        report(state, wait);
    } else if (schedule.phase == Phase::asleep) {
        wait.state = State::off_cpu;
        wait.system_call = schedule.sleeps_in;
        report(state, wait);
    }
    const std::optional<Time> left_at = std::exchange(schedule.left_at, std::nullopt);
    schedule.last_absence = left_at ? std::optional(current_.time - *left_at) : std::nullopt;
    schedule.source = event.source;
    if (coverage_.of_cpu(event.source, event.cpu) > current_.time) return forget(state);
    enter(state, Phase::running);
    schedule.cpu = event.cpu;
    if (cpu) cpu->current = &state;
}

void Scheduler::see_switch(ThreadState& previous, const meaning::Switch& meaning, const Event& event) {
    // Only perf can follow single processes. It always names them, and never follows idling.
    if (previous.thread->tid == 0 || event.pid == no_id) sources_[event.source].follows_all = true;
    switch_out(previous, event, meaning.reason(event), Witness::tracepoint);
    switch_in(threads_.of(*event.other_thread), event, Witness::tracepoint);
}

void Scheduler::see_switch_record(ThreadState& state, const meaning::SwitchRecord& meaning,
                                  const Event& event) {
    sources_[event.source].follows_all |= meaning.is_system_wide;
    // perf also calls a thread 0 if it is outside its PID namespace.
    if (state.thread->is_stand_in()) return;
    if (!meaning.is_out(event)) return switch_in(state, event, Witness::record);
    switch_out(state, event, meaning.was_preempted(event) != 0 ? Reason::preempted : Reason::sleeps,
               Witness::record);
}

void Scheduler::see_wake_up(const meaning::WakeUp& meaning, const Event& event) {
    using enum meaning::WakeUp::Stage;
    Source& source = sources_[event.source];
    source.has_wake_ups = true;
    source.has_waking |= meaning.stage == waking;
    ThreadState& state = threads_.of(*event.other_thread);
    Schedule& schedule = state.schedule;
    if (state.thread->is_stand_in() || coverage_.of_kernel(event.source) > current_.time) return;
    if (schedule.phase == Phase::running || schedule.phase == Phase::presumed) {
        // If it is finished while the thread is still on its processor, that never sleeps.
        const bool may_sleep_first = meaning.stage == waking && event.thread != event.other_thread;
        schedule.early_wake_up = may_sleep_first ? std::optional(current_.time) : std::nullopt;
    }
    if (schedule.phase != Phase::asleep && schedule.phase != Phase::unknown) return;
    if (schedule.phase == Phase::asleep && schedule.early_wake_up && meaning.stage == woken) {
        schedule.phase = Phase::runnable;
        schedule.is_woken = true;
        return;
    }

    if (schedule.phase == Phase::asleep) {
        // TRACE_FLAG_HARDIRQ, TRACE_FLAG_SOFTIRQ and TRACE_FLAG_NMI
        constexpr std::uint64_t interrupt_flags = 0x08 | 0x10 | 0x40;
        const Cpu* cpu = find_cpu(*event.thread, event.cpu);
        const bool is_waker = !event.thread->is_stand_in() &&
                              (meaning.stage != woken || !source.has_waking) &&
                              (meaning.flags(event) & interrupt_flags) == 0 && !(cpu && cpu->interrupts > 0);
        report(state, {schedule.since, current_.time, schedule.sleeps_in, is_waker ? event.thread : nullptr,
                       no_id, State::blocked});
    } else {
        schedule.source = event.source;
    }
    enter(state, Phase::runnable);
    schedule.is_woken = true;
}

void Scheduler::see_interrupt(const Event& event, int change) {
    if (Cpu* cpu = find_cpu(*event.thread, event.cpu))
        cpu->interrupts = std::clamp(cpu->interrupts + change, 0, 8);
}

void Scheduler::see_task_record(ThreadState& state, const Event& event, bool is_exit) {
    if (state.thread->is_stand_in()) return;
    state.schedule.is_followed = true;
    if (!state.schedule.source) state.schedule.source = event.source;
    if (is_exit && state.schedule.phase == Phase::presumed && sources_[event.source].has_switches)
        report_running(state, event.source, no_id, current_.time);
}

void Scheduler::interrupt(const timeline::Gap& gap) {
    if (!(gap.hides & timeline::Gap::kernel)) return;
    threads_.for_each_active([&](ThreadState& state) {
        Schedule& schedule = state.schedule;
        if (schedule.source != gap.source || (gap.tid != no_id && gap.thread != state.thread)) return;
        if (gap.cause == timeline::Gap::Cause::outside) return finish(state, gap.begin);
        if (gap.cpu == no_id || schedule.phase != Phase::running || schedule.cpu == gap.cpu) forget(state);
    });
}

void Scheduler::end_thread(ThreadState& state, const timeline::ThreadEnded& ended) {
    if (ended.is_time_known && state.schedule.phase == Phase::running)
        report_running(state, *state.schedule.source, state.schedule.cpu, current_.time);
    forget(state);
    state.schedule.phase = Phase::ended;
}

void Scheduler::take_over(ThreadState& state, ThreadState& former) {
    if (&state == &former || former.schedule.phase != Phase::running) return;
    const std::int32_t number = former.schedule.cpu;
    report_running(former, *former.schedule.source, number, current_.time);
    forget(former);
    enter(state, Phase::running);
    state.schedule.cpu = number;
    state.schedule.source = former.schedule.source;
    if (Cpu* cpu = find_cpu(*state.thread, number)) cpu->current = &state;
}

void Scheduler::finish(ThreadState& state, Time time) {
    Schedule& schedule = state.schedule;
    time = std::clamp(time, -furthest_time, furthest_time);
    if (is_followed(schedule) && schedule.source && sources_[*schedule.source].has_switches) {
        const Source& source = sources_[*schedule.source];
        // perf's record of a switch comes just after the tracepoint, and is not counted as an event.
        const bool has_run_since = schedule.last_event > schedule.since;
        if (schedule.phase == Phase::running) {
            report_running(state, *schedule.source, schedule.cpu, time);
        } else if (schedule.phase == Phase::presumed) {
            report_running(state, *schedule.source, no_id, std::min(schedule.last_event, time));
        } else if (schedule.phase == Phase::runnable && !has_run_since) {
            report(state, {.begin = schedule.since, .end = time, .state = State::runnable});
        } else if (schedule.phase == Phase::asleep && !has_run_since && !schedule.may_be_dead) {
            const bool is_blocked = source.follows_all && source.has_wake_ups && !schedule.early_wake_up;
            report(state, {schedule.since, time, schedule.sleeps_in, nullptr, no_id,
                           is_blocked ? State::blocked : State::off_cpu});
        }
    }
    forget(state);
    schedule.is_followed = schedule.awaits_record = false;
    schedule.source.reset();
}

}  // namespace braid::analysis
