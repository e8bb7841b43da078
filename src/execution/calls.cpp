#include "execution/calls.hpp"

#include <algorithm>
#include <utility>

#include "base/sort_stably.hpp"
#include "execution/call_stack.hpp"
#include "execution/turns.hpp"

namespace braid::execution {
namespace {

/// A window's edge may lie within a function.
Detail detail_for(Window window) {
    return window.is_whole() ? Detail::transfers : Detail::runs;
}

/// Which task runs is known only to a reader from the start.
Window steps_for(Window window, const Tasks& tasks) {
    return {tasks.switches.empty() ? window.from : timeline::no_time, window.to};
}

}  // namespace

Calls::Calls(CallListener& listener, const Tasks& tasks, Outlook outlook, Time from)
    : listener_(listener),
      from_(tasks.switches.empty() ? timeline::no_time : from),
      expected_(std::move(outlook)) {
    for (const auto& [thread, switches] : tasks.switches) {
        cores_[thread] = {switches, thread};
    }
}

Calls::~Calls() = default;

CallStack& Calls::stack_of(const Thread& thread) {
    if (thread.index >= stacks_.size()) stacks_.resize(thread.index + 1);
    std::unique_ptr<CallStack>& stack = stacks_[thread.index];
    if (!stack) {
        stack = std::make_unique<CallStack>(*this);
        followed_.push_back(stack.get());
        exits_.emplace(thread.exit, stack.get());
    }
    return *stack;
}

void Calls::follow_tasks(Core& core, const Stretch& stretch) {
    Owner owner{core.current, stretch.owner.space, stretch.owner.cpu};
    const Step* first = stretch.steps.data();
    const auto follow_to = [&](const Step* end) {
        if (first < end) stack_of(*owner.thread).follow({owner, {first, end}});
        first = end;
    };
    const auto end_turn = [&](const Step& step) {
        if (std::exchange(core.is_in_turn, false)) listener_.end_turn(owner, step);
    };
    for (const Step& step : stretch.steps) {
        for (; !core.switches.empty() && core.switches.front().position <= core.position;
             core.switches = core.switches.subspan(1)) {
            const Tasks::Switch& change = core.switches.front();
            follow_to(&step);
            stack_of(*owner.thread).suspend(step, change.resumes_at);
            if (change.next != owner.thread) end_turn(step);
            owner.thread = core.current = change.next;
        }
        if (step.kind == Step::Kind::lost) {
            follow_to(&step);
            end_turn(step);
            if (step.time >= from_) listener_.lose_turns(stretch.owner, step);
        } else if (!core.is_in_turn && step.time >= from_ && step.kind != Step::Kind::pause) {
            follow_to(&step);
            listener_.begin_turn(owner, step);
            core.is_in_turn = true;
        }
        core.position += length_of(step);
        if (step.time < from_) first = &step + 1;
    }
    follow_to(stretch.steps.data() + stretch.steps.size());
}

void Calls::follow(const Stretch& stretch) {
    if (cores_.empty()) return stack_of(*stretch.owner.thread).follow(stretch);
    if (const auto core = cores_.find(stretch.owner.thread); core != cores_.end())
        return follow_tasks(core->second, stretch);
    const auto first = std::ranges::lower_bound(stretch.steps, from_, {}, &Step::time);
    if (first != stretch.steps.end())
        stack_of(*stretch.owner.thread).follow({stretch.owner, {first, stretch.steps.end()}});
}

void Calls::end_exited(Time time) {
    for (auto next = exits_.begin(); next != exits_.end() && next->first < time;) {
        // A thread runs on in the kernel for a little after it is said to exit.
        CallStack& stack = *next->second;
        if (stack.is_running()) {
            ++next;
            continue;
        }
        stack.restart();
        next = exits_.erase(next);
    }
}

void Calls::finish() {
    sort_stably(followed_, &CallStack::time);
    for (CallStack* stack : followed_) {
        stack->restart();
    }
}

Outlook look_ahead(Trace& trace, Order order, Window window, bool clips, std::uint64_t most_steps) {
    struct Deaf final : CallListener {
        void begin(const Owner& /*owner*/, const Call& /*call*/) override {}
        void end(const Owner& /*owner*/, const Call& /*call*/) override {}
    } listener;
    const Tasks& tasks = tasks_of(trace);
    Calls calls(listener, tasks, {}, window.from);
    Reader reader(trace, order, steps_for(window, tasks), clips ? detail_for(window) : Detail::transfers);
    for (std::uint64_t count = 0; count < most_steps;) {
        const Stretch stretch = clips ? reader.next() : reader.next_unclipped();
        if (stretch.steps.empty()) break;
        calls.follow(stretch);
        count += stretch.steps.size();
    }
    return std::move(calls.found_);
}

void follow_calls(Trace& trace, CallListener& listener, Window window) {
    const Tasks& tasks = tasks_of(trace);
    Calls calls(listener, tasks, look_ahead(trace, Order::by_thread, window, true, UINT64_MAX), window.from);
    trace.code_map().forget_losses();
    Reader reader(trace, Order::by_thread, steps_for(window, tasks), detail_for(window));
    for (Stretch stretch; !(stretch = reader.next()).steps.empty();) {
        calls.follow(stretch);
    }
    calls.finish();
}

}  // namespace braid::execution
