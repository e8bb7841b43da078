#include "analysis/schedule_slices.hpp"

#include <bit>
#include <utility>

namespace braid::analysis {

ScheduleSlices::ScheduleSlices(std::span<const process::Source> sources, const Coverage& coverage, Sink& sink,
                               const Current& current)
    : current_(current), shared_{coverage}, alone_(shared_, sink) {
    for (const process::Source& source : sources) {
        shared_.sources.push_back({.follows_all = source.is_system_wide});
    }
}

void ScheduleSlices::use(Jobs& jobs, const std::function<Sink&()>& add_sink) {
    while (jobs.count() > 1 && shares_.size() < std::bit_ceil(relays_for(jobs))) {
        shares_.push_back(std::make_unique<Share>(jobs, shared_, add_sink()));
    }
}

void ScheduleSlices::make_room(Share& share) {
    constexpr std::size_t steps_per_slice = 4096;
    if (share.filling().size != 0) share.pass_on();
    share.filling().steps.resize(steps_per_slice);
}

/// In place: copying a step that was only just stored would stall.
[[gnu::always_inline]] inline void ScheduleSlices::add(const ScheduleStep& step) {
    if (shares_.empty()) return alone_.take(ScheduleStep(step));
    Share& share = share_of(*step.thread);
    ScheduleSlice& slice = share.filling();
    if (slice.steps.data() + slice.size == std::to_address(slice.steps.end())) [[unlikely]] {
        make_room(share);
    }
    slice.steps[slice.size++] = step;
}

[[gnu::always_inline]] inline void ScheduleSlices::add(ScheduleStep step, const Event& event) {
    step.time = current_.time;
    step.is_chosen = current_.is_chosen;
    step.cpu = event.cpu;
    step.source = event.source;
    add(step);
}

/// Each fact changes once, so the Schedulers can wait for that.
void ScheduleSlices::learn(const Event& event, bool ScheduleSource::* fact) {
    catch_up();
    shared_.sources[event.source].*fact = true;
}

void ScheduleSlices::add_activity(ThreadState& state) {
    state.active_in_epoch = epoch_;
    if (!state.is_stand_in) add({.time = current_.time, .thread = &state});
}

void ScheduleSlices::see(ScheduleStep::Kind kind, ThreadState& state, const Event& event) {
    if (!state.is_stand_in) add({.thread = &state, .kind = kind}, event);
}

void ScheduleSlices::see_stack(ThreadState& state, std::uint32_t stack, const Event& event) {
    if (!state.is_stand_in) add({.thread = &state, .stack = stack, .kind = ScheduleStep::Kind::stack}, event);
}

void ScheduleSlices::switch_out(ThreadState& state, Reason reason, const Name* system_call, bool is_record,
                                const Event& event) {
    // perf also calls a thread 0 if it is outside its PID namespace.
    if (is_record && state.is_stand_in) return;
    note(event, &ScheduleSource::has_switches);
    if (state.is_stand_in || (std::exchange(state.awaits_record, !is_record) && is_record)) return;
    Time free_since = timeline::no_time;
    if (Processor* processor = shared_.processors.find(state, event.cpu)) {
        // Another source's record of the same switch must not cut into the next thread's turn.
        const bool is_repeated = std::exchange(processor->former, &state) == &state && is_record;
        free_since = is_repeated ? current_.time : processor->account(current_.time);
        if (processor->current == &state) processor->current = nullptr;
    }
    state.active_in_epoch = 0;
    add({.thread = &state,
         .system_call = system_call,
         .free_since = free_since,
         .kind = ScheduleStep::Kind::switch_out,
         .reason = reason,
         .is_record = is_record},
        event);
}

void ScheduleSlices::switch_in(ThreadState& state, bool is_record, const Event& event) {
    if (is_record && state.is_stand_in) return;
    note(event, &ScheduleSource::has_switches);
    Processor* processor = shared_.processors.find(state, event.cpu);
    if (processor && !(is_record && processor->current == &state)) {
        ThreadState* displaced = std::exchange(processor->current, state.is_stand_in ? nullptr : &state);
        // Its slot may have gone to another thread since.
        if (displaced && displaced->thread && displaced->machine == state.machine) {
            displaced->active_in_epoch = 0;
            add({.thread = displaced, .kind = ScheduleStep::Kind::displacement}, event);
        }
        if (processor->former == &state) processor->former = nullptr;
        processor->interrupts = 0;
    }
    if (state.is_stand_in) return;
    state.awaits_record = false;
    state.active_in_epoch = 0;
    add({.thread = &state, .kind = ScheduleStep::Kind::switch_in, .is_record = is_record}, event);
}

void ScheduleSlices::wake_up(ThreadState& state, const ThreadState& running, ScheduleStep::Stage stage,
                             bool is_in_interrupt, const Event& event) {
    note(event, &ScheduleSource::has_wake_ups);
    if (stage == ScheduleStep::Stage::waking) note(event, &ScheduleSource::has_waking);
    if (state.is_stand_in) return;
    const Processor* processor = shared_.processors.find(running, event.cpu);
    const bool is_waker = !running.is_stand_in && !is_in_interrupt &&
                          !(processor && processor->interrupts > 0) &&
                          (stage != ScheduleStep::Stage::woken || !shared_.sources[event.source].has_waking);
    add({.thread = &state,
         .waker = is_waker ? running.thread : nullptr,
         .kind = ScheduleStep::Kind::wake_up,
         .stage = stage,
         .wakes_itself = &state == &running},
        event);
}

void ScheduleSlices::see_interrupt(const ThreadState& running, int change, const Event& event) {
    if (Processor* processor = shared_.processors.find(running, event.cpu))
        processor->interrupts = std::clamp(processor->interrupts + change, 0, 8);
}

Scheduler& ScheduleSlices::ready(Scheduler& scheduler) {
    ++epoch_;
    scheduler.move_to(current_);
    return scheduler;
}

void ScheduleSlices::for_each_scheduler(const auto& visit) {
    if (shares_.empty()) visit(ready(alone_));
    for (const std::unique_ptr<Share>& share : shares_) {
        visit(ready(share->catch_up()));
    }
}

void ScheduleSlices::catch_up() {
    for_each_scheduler([](Scheduler& /*scheduler*/) {});
}

Scheduler& ScheduleSlices::catch_up(const ThreadState& state) {
    return ready(shares_.empty() ? alone_ : share_of(state).catch_up());
}

void ScheduleSlices::interrupt(const timeline::Gap& gap) {
    if (!(gap.hides & timeline::Gap::kernel)) return;
    shared_.processors.forget_former();
    for_each_scheduler([&](Scheduler& scheduler) { scheduler.interrupt(gap); });
}

void ScheduleSlices::finish(Time time) {
    for_each_scheduler([&](Scheduler& scheduler) { scheduler.finish(time); });
}

}  // namespace braid::analysis
