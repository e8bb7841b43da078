#include "analysis/scheduler.hpp"

#include <algorithm>
#include <utility>

namespace braid::analysis {

Scheduler::Scheduler(std::span<const process::Source> sources, const Coverage& coverage, Sink& sink)
    : coverage_(coverage), sink_(sink) {
    for (const process::Source& source : sources) {
        sources_.push_back({.follows_all = source.is_system_wide});
    }
}

Scheduler::Cpu* Scheduler::find_cpu(const ThreadState& state, std::int32_t number) {
    constexpr std::size_t most_cpus = 1 << 16;
    const auto index = static_cast<std::size_t>(number);
    if (index >= most_cpus) return nullptr;
    const std::size_t machine = state.schedule.machine;
    if (machine >= cpus_.size()) cpus_.resize(machine + 1);
    if (index >= cpus_[machine].size()) cpus_[machine].resize(index + 1);
    return &cpus_[machine][index];
}

void Scheduler::leave_cpu(ThreadState& state) {
    if (state.schedule.phase != Phase::running) return;
    Cpu* cpu = find_cpu(state, state.schedule.cpu);
    if (cpu && cpu->current == &state) cpu->current = nullptr;
}

void Scheduler::enter(ThreadState& state, Phase phase) {
    leave_cpu(state);
    Schedule& schedule = state.schedule;
    schedule.phase = phase;
    schedule.since = current_.time;
    schedule.early_wake_up.reset();
    schedule.is_woken = schedule.may_be_dead = false;
    if (!std::exchange(schedule.is_active, true)) active_.push_back(&state);
}

void Scheduler::for_each_active(const auto& visit) {
    std::erase_if(active_, [&](ThreadState* state) {
        if (state->thread) visit(*state);
        const Phase phase = state->schedule.phase;
        state->schedule.is_active = phase != Phase::unknown && phase != Phase::ended;
        return !state->schedule.is_active;
    });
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
    Cpu* found = find_cpu(state, cpu);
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

void Scheduler::switch_out(const ScheduleStep& step, Witness witness) {
    ThreadState& state = *step.thread;
    const Reason reason = step.reason;
    Source& source = sources_[step.source];
    Schedule& schedule = state.schedule;
    source.has_switches = true;
    if (state.schedule.is_stand_in || schedule.phase == Phase::ended) return;
    const bool by_record = witness == Witness::record;
    if (std::exchange(schedule.awaits_record, !by_record) && by_record) return;
    schedule.is_followed = true;
    schedule.source = step.source;

    const bool was_on_cpu =
        schedule.phase == Phase::presumed || (schedule.phase == Phase::running && schedule.cpu == step.cpu);
    if (was_on_cpu) report_running(state, step.source, step.cpu, current_.time);
    // Any processor may wake or run it next.
    if (coverage_.of_kernel(step.source) > current_.time) return forget(state);

    // Where wake-ups can be missing, an old one may have had no effect, and a missing one end this sleep.
    constexpr Time longest_race = 100'000;
    const std::optional<Time> early = was_on_cpu ? schedule.early_wake_up : std::nullopt;
    enter(state, reason == Reason::preempted ? Phase::runnable
                 : reason == Reason::exits   ? Phase::ended
                                             : Phase::asleep);
    if (early && (source.follows_all || current_.time - *early <= longest_race))
        schedule.early_wake_up = early;
    schedule.may_be_dead = reason == Reason::sleeps_or_exits;
    schedule.sleeps_in = step.system_call;
    schedule.left_at = current_.time;
}

void Scheduler::switch_in(ThreadState& state, const ScheduleStep& step, Witness witness) {
    Schedule& schedule = state.schedule;
    sources_[step.source].has_switches = true;
    schedule.is_followed |= witness == Witness::record;
    schedule.awaits_record = false;
    if (witness == Witness::record && schedule.phase == Phase::running && schedule.cpu == step.cpu) return;

    Cpu* cpu = find_cpu(state, step.cpu);
    if (cpu && cpu->current) forget(*cpu->current);
    if (cpu) cpu->interrupts = 0;
    if (state.schedule.is_stand_in) return;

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
    schedule.source = step.source;
    if (coverage_.of_cpu(step.source, step.cpu) > current_.time) return forget(state);
    enter(state, Phase::running);
    schedule.cpu = step.cpu;
    if (cpu) cpu->current = &state;
}

void Scheduler::wake_up(const ScheduleStep& step) {
    using enum ScheduleStep::Stage;
    Source& source = sources_[step.source];
    source.has_wake_ups = true;
    source.has_waking |= step.stage == waking;
    ThreadState& state = *step.thread;
    Schedule& schedule = state.schedule;
    if (state.schedule.is_stand_in || coverage_.of_kernel(step.source) > current_.time) return;
    if (schedule.phase == Phase::running || schedule.phase == Phase::presumed) {
        // If it is finished while the thread is still on its processor, that never sleeps.
        const bool may_sleep_first = step.stage == waking && step.thread != step.other;
        schedule.early_wake_up = may_sleep_first ? std::optional(current_.time) : std::nullopt;
    }
    if (schedule.phase != Phase::asleep && schedule.phase != Phase::unknown) return;
    if (schedule.phase == Phase::asleep && schedule.early_wake_up && step.stage == woken) {
        schedule.phase = Phase::runnable;
        schedule.is_woken = true;
        return;
    }

    if (schedule.phase == Phase::asleep) {
        const Cpu* cpu = find_cpu(*step.other, step.cpu);
        const bool is_waker = !step.other->schedule.is_stand_in &&
                              (step.stage != woken || !source.has_waking) && !step.is_in_interrupt &&
                              !(cpu && cpu->interrupts > 0);
        report(state, {schedule.since, current_.time, schedule.sleeps_in,
                       is_waker ? step.other->thread : nullptr, no_id, State::blocked});
    } else {
        schedule.source = step.source;
    }
    enter(state, Phase::runnable);
    schedule.is_woken = true;
}

/// It shows that perf follows the thread.
void Scheduler::see_task_record(const ScheduleStep& step) {
    ThreadState& state = *step.thread;
    if (state.schedule.is_stand_in) return;
    state.schedule.is_followed = true;
    if (!state.schedule.source) state.schedule.source = step.source;
    if (step.kind == ScheduleStep::Kind::exit && state.schedule.phase == Phase::presumed &&
        sources_[step.source].has_switches)
        report_running(state, step.source, no_id, current_.time);
}

void Scheduler::take(const ScheduleStep& step) {
    using enum ScheduleStep::Kind;
    current_ = {.time = step.time, .is_chosen = step.is_chosen};
    sources_[step.source].follows_all |= step.follows_all;
    ThreadState& state = *step.thread;
    switch (step.kind) {
        case activity:
            if (state.schedule.phase == Phase::unknown && !state.schedule.is_stand_in)
                enter(state, Phase::presumed);
            return;
        case system_call_entry:
            return state.schedule.early_wake_up.reset();
        case context_switch:
            switch_out(step, Witness::tracepoint);
            return switch_in(*step.other, step, Witness::tracepoint);
        case record_in:
        case record_out:
            // perf also calls a thread 0 if it is outside its PID namespace.
            if (state.schedule.is_stand_in) return;
            return step.kind == record_in ? switch_in(state, step, Witness::record)
                                          : switch_out(step, Witness::record);
        case exec:
        case exit:
            return see_task_record(step);
        case wake:
            return wake_up(step);
        case interrupt_entry:
        case interrupt_exit:
            if (Cpu* cpu = find_cpu(state, step.cpu))
                cpu->interrupts = std::clamp(cpu->interrupts + (step.kind == interrupt_entry ? 1 : -1), 0, 8);
    }
}

void Scheduler::interrupt(const timeline::Gap& gap) {
    if (!(gap.hides & timeline::Gap::kernel)) return;
    for_each_active([&](ThreadState& state) {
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
    if (Cpu* cpu = find_cpu(state, number)) cpu->current = &state;
}

void Scheduler::finish(ThreadState& state, Time time) {
    Schedule& schedule = state.schedule;
    time = std::clamp(time, -furthest_time, furthest_time);
    if (is_followed(schedule) && schedule.source && sources_[*schedule.source].has_switches) {
        const Source& source = sources_[*schedule.source];
        // perf's record of a switch comes just after the tracepoint, and is not counted as an event.
        const bool has_run_since = state.last_event > schedule.since;
        if (schedule.phase == Phase::running) {
            report_running(state, *schedule.source, schedule.cpu, time);
        } else if (schedule.phase == Phase::presumed) {
            report_running(state, *schedule.source, no_id, std::min(state.last_event, time));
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

void Scheduler::finish(Time time) {
    for_each_active([&](ThreadState& state) { finish(state, time); });
}

}  // namespace braid::analysis
