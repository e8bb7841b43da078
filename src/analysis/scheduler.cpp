#include "analysis/scheduler.hpp"

#include <algorithm>
#include <utility>

namespace braid::analysis {

void Scheduler::enter(ThreadState& state, Phase phase) {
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

void Scheduler::forget(Schedule& schedule) {
    schedule.left_at.reset();
    schedule.stack = 0;
    if (schedule.phase != Phase::ended) schedule.phase = Phase::unknown;
}

void Scheduler::report(Schedule& schedule, StateInterval interval) {
    interval.begin = std::max({interval.begin, schedule.since, schedule.accounted});
    if (interval.end <= interval.begin) return;
    schedule.accounted = interval.end;
    interval.is_chosen = current_.is_chosen;
    interval.is_last = current_.is_change;
    if (interval.state >= State::blocked) interval.stack = schedule.stack;
    sink_.state(*schedule.thread, interval);
}

void Scheduler::report_running(Schedule& schedule, std::uint32_t source, StateInterval interval) {
    // That it was never switched in says that it ran only for as long as the source would have shown that.
    if (schedule.phase == Phase::presumed)
        interval.begin =
            std::max({interval.begin, coverage_.start_of(source), coverage_.of_cpu(source, interval.cpu)});
    if (!Processors::is_known(interval.cpu)) interval.cpu = no_id;
    report(schedule, interval);
}

/// For a running thread whose turn no switch ends.
void Scheduler::stop_running(ThreadState& state, std::uint32_t source, Time end) {
    Schedule& schedule = state.schedule;
    Processor* processor = shared_.processors.find(state, schedule.cpu);
    const Time begin = processor ? processor->account(end) : timeline::no_time;
    report_running(schedule, source, {.begin = begin, .end = end, .cpu = schedule.cpu});
}

void Scheduler::switch_out(const ScheduleStep& step) {
    ThreadState& state = *step.thread;
    const Reason reason = step.reason;
    const ScheduleSource& source = shared_.sources[step.source];
    Schedule& schedule = state.schedule;
    if (schedule.phase == Phase::ended) return;
    schedule.is_followed = true;
    schedule.source = step.source;

    const bool was_on_cpu =
        schedule.phase == Phase::presumed || (schedule.phase == Phase::running && schedule.cpu == step.cpu);
    if (was_on_cpu)
        report_running(schedule, step.source,
                       {.begin = step.free_since, .end = current_.time, .cpu = step.cpu});
    // Any processor may wake or run it next.
    if (coverage_.of_kernel(step.source) > current_.time) return forget(schedule);

    // Where wake-ups can be missing, an old one may have had no effect, and a missing one end this sleep.
    constexpr Time longest_race = 100'000;
    const std::optional<Time> early = was_on_cpu ? schedule.early_wake_up : std::nullopt;
    enter(state, reason == Reason::preempted ? Phase::runnable
                 : reason == Reason::exits   ? Phase::ended
                                             : Phase::asleep);
    if (early && (source.follows_all || current_.time - *early <= longest_race))
        schedule.early_wake_up = early;
    schedule.may_be_dead = reason == Reason::sleeps_or_exits;
    schedule.may_be_runnable = reason == Reason::sleeps_or_is_preempted;
    schedule.sleeps_in = step.system_call;
    schedule.left_at = current_.time;
}

void Scheduler::switch_in(const ScheduleStep& step) {
    ThreadState& state = *step.thread;
    Schedule& schedule = state.schedule;
    schedule.is_followed |= step.is_record;
    if (step.is_record && schedule.phase == Phase::running && schedule.cpu == step.cpu) return;

    StateInterval wait{.begin = schedule.since, .end = current_.time};
    const bool was_woken_early = schedule.phase == Phase::asleep && schedule.early_wake_up;
    if (was_woken_early || (schedule.phase == Phase::runnable && is_followed(schedule))) {
        wait.state = State::runnable;
        wait.woken = was_woken_early || schedule.is_woken;
        report(schedule, wait);
    } else if (schedule.phase == Phase::asleep) {
        const bool was_preempted = schedule.may_be_runnable && shared_.sources[step.source].has_wake_ups;
        wait.state = was_preempted ? State::runnable : State::off_cpu;
        wait.system_call = schedule.sleeps_in;
        report(schedule, wait);
    }
    schedule.stack = 0;
    const std::optional<Time> left_at = std::exchange(schedule.left_at, std::nullopt);
    schedule.last_absence = left_at ? std::optional(current_.time - *left_at) : std::nullopt;
    schedule.source = step.source;
    if (coverage_.of_cpu(step.source, step.cpu) > current_.time) return forget(schedule);
    enter(state, Phase::running);
    schedule.cpu = step.cpu;
}

void Scheduler::wake_up(const ScheduleStep& step) {
    using enum ScheduleStep::Stage;
    ThreadState& state = *step.thread;
    Schedule& schedule = state.schedule;
    if (coverage_.of_kernel(step.source) > current_.time) return;
    if (schedule.phase == Phase::running || schedule.phase == Phase::presumed) {
        // If it is finished while the thread is still on its processor, that never sleeps.
        const bool may_sleep_first = step.stage == waking && !step.wakes_itself;
        schedule.early_wake_up = may_sleep_first ? std::optional(current_.time) : std::nullopt;
    }
    if (schedule.phase != Phase::asleep && schedule.phase != Phase::unknown) return;
    if (schedule.phase == Phase::asleep && schedule.early_wake_up && step.stage == woken) {
        schedule.phase = Phase::runnable;
        schedule.is_woken = true;
        return;
    }

    if (schedule.phase == Phase::asleep) {
        report(schedule,
               {schedule.since, current_.time, schedule.sleeps_in, step.waker, no_id, State::blocked});
    } else {
        schedule.source = step.source;
    }
    enter(state, Phase::runnable);
    schedule.is_woken = true;
}

/// It shows that perf follows the thread.
void Scheduler::see_task_record(const ScheduleStep& step) {
    Schedule& schedule = step.thread->schedule;
    schedule.is_followed = true;
    if (!schedule.source) schedule.source = step.source;
    if (step.kind == ScheduleStep::Kind::exit && schedule.phase == Phase::presumed &&
        shared_.sources[step.source].has_switches)
        report_running(schedule, step.source, {.begin = timeline::no_time, .end = current_.time});
}

void Scheduler::take(const ScheduleStep& step) {
    using enum ScheduleStep::Kind;
    current_ = {.time = step.time, .is_chosen = step.is_chosen};
    Schedule& schedule = step.thread->schedule;
    switch (step.kind) {
        case activity:
            if (schedule.phase == Phase::unknown) enter(*step.thread, Phase::presumed);
            return;
        case system_call_entry:
            return schedule.early_wake_up.reset();
        case switch_in:
            return Scheduler::switch_in(step);
        case switch_out:
            return Scheduler::switch_out(step);
        case displacement:
            if (schedule.phase == Phase::running && schedule.cpu == step.cpu) forget(schedule);
            return;
        case exec:
        case exit:
            return see_task_record(step);
        case stack:
            schedule.stack = step.stack;
            return;
        case wake_up:
            return Scheduler::wake_up(step);
    }
}

[[gnu::flatten]] void Scheduler::take(ScheduleSlice& slice) {
    for (const ScheduleStep& step : std::span(slice.steps).first(std::exchange(slice.size, 0))) {
        take(step);
    }
}

void Scheduler::interrupt(const timeline::Gap& gap) {
    for_each_active([&](ThreadState& state) {
        Schedule& schedule = state.schedule;
        if (schedule.source != gap.source || (gap.tid != no_id && gap.thread != state.thread)) return;
        if (gap.cause == timeline::Gap::Cause::outside) return finish(state, gap.begin);
        if (gap.cpu == no_id || schedule.phase != Phase::running || schedule.cpu == gap.cpu) forget(schedule);
    });
}

void Scheduler::end_thread(ThreadState& state, const timeline::ThreadEnded& ended) {
    if (ended.is_time_known && state.schedule.phase == Phase::running)
        stop_running(state, *state.schedule.source, current_.time);
    forget(state.schedule);
    state.schedule.phase = Phase::ended;
}

void Scheduler::take_over(ThreadState& state, ThreadState& former) {
    if (&state == &former || former.schedule.phase != Phase::running) return;
    const std::int32_t number = former.schedule.cpu;
    stop_running(former, *former.schedule.source, current_.time);
    forget(former.schedule);
    enter(state, Phase::running);
    state.schedule.cpu = number;
    state.schedule.source = former.schedule.source;
    if (Processor* processor = shared_.processors.find(state, number)) {
        processor->current = &state;
        processor->former = nullptr;
    }
}

void Scheduler::finish(ThreadState& state, Time time) {
    Schedule& schedule = state.schedule;
    time = std::clamp(time, -furthest_time, furthest_time);
    if (is_followed(schedule) && schedule.source && shared_.sources[*schedule.source].has_switches) {
        const ScheduleSource& source = shared_.sources[*schedule.source];
        // perf's record of a switch comes just after the tracepoint, and is not counted as an event.
        const bool has_run_since = state.last_event > schedule.since;
        if (schedule.phase == Phase::running) {
            stop_running(state, *schedule.source, time);
        } else if (schedule.phase == Phase::presumed) {
            report_running(schedule, *schedule.source,
                           {.begin = timeline::no_time, .end = std::min(state.last_event, time)});
        } else if (schedule.phase == Phase::runnable && !has_run_since) {
            report(schedule, {.begin = schedule.since, .end = time, .state = State::runnable});
        } else if (schedule.phase == Phase::asleep && !has_run_since && !schedule.may_be_dead) {
            const bool is_blocked = source.follows_all && source.has_wake_ups && !schedule.early_wake_up &&
                                    !schedule.may_be_runnable;
            report(schedule, {schedule.since, time, schedule.sleeps_in, nullptr, no_id,
                              is_blocked ? State::blocked : State::off_cpu});
        }
    }
    forget(schedule);
    schedule.is_followed = state.awaits_record = false;
    schedule.source.reset();
}

void Scheduler::finish(Time time) {
    for_each_active([&](ThreadState& state) { finish(state, time); });
}

}  // namespace braid::analysis
