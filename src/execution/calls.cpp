#include "execution/calls.hpp"

#include <utility>

#include "base/sort_stably.hpp"
#include "execution/call_stack.hpp"

namespace braid::execution {
namespace {

/// A window's edge may lie within a function.
Detail detail_for(Window window) {
    return window.is_whole() ? Detail::transfers : Detail::runs;
}

}  // namespace

Calls::Calls(CallListener& listener, Outlook outlook) : listener_(listener), expected_(std::move(outlook)) {}

Calls::~Calls() = default;

void Calls::follow(const Stretch& stretch) {
    const Thread& thread = *stretch.owner.thread;
    if (thread.index >= stacks_.size()) stacks_.resize(thread.index + 1);
    std::unique_ptr<CallStack>& stack = stacks_[thread.index];
    if (!stack) {
        stack = std::make_unique<CallStack>(*this);
        followed_.push_back(stack.get());
        exits_.emplace(thread.exit, stack.get());
    }
    stack->follow(stretch);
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
    Calls calls(listener);
    Reader reader(trace, order, window, clips ? detail_for(window) : Detail::transfers);
    for (std::uint64_t count = 0; count < most_steps;) {
        const Stretch stretch = clips ? reader.next() : reader.next_unclipped();
        if (stretch.steps.empty()) break;
        calls.follow(stretch);
        count += stretch.steps.size();
    }
    return std::move(calls.found_);
}

void follow_calls(Trace& trace, CallListener& listener, Window window) {
    Calls calls(listener, look_ahead(trace, Order::by_thread, window, true, UINT64_MAX));
    trace.code_map().forget_losses();
    Reader reader(trace, Order::by_thread, window, detail_for(window));
    for (Stretch stretch; !(stretch = reader.next()).steps.empty();) {
        calls.follow(stretch);
    }
    calls.finish();
}

}  // namespace braid::execution
