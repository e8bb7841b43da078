#include "execution/call_stack.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace braid::execution {

void CallStack::restart() {
    if (is_paused_ || is_interrupted_) show_stub();
    // A return that was traced is real even if nothing follows it.
    if (pending_ == Transfer::function_return) pop_call();
    pop_to(0, true);
    for (; !presumed_.empty(); presumed_.pop_back()) {
        calls_.listener_.end(owner_, describe(presumed_.back(), presumed_.size() - 1, true,
                                              instructions_ - first_instruction_));
    }
    start_count_ += !is_fresh_;
    is_fresh_ = true;
    pending_ = Transfer::resumption;
    stub_ = nullptr;
    is_interrupted_ = false;
    low_ = size_ = 0;
    contexts_.clear();
    passages_.clear();
}

void CallStack::suspend(const Step& next, std::uint64_t address) {
    // After lost trace it has ended already.
    if (is_fresh_) return;
    time_ = next.time;
    timing_ = next.timing;
    const auto left = std::find_if(frames_.rbegin(), frames_.rend(),
                                   [&](const Frame& frame) { return frame.return_address == address; });
    if (address != 0 && left != frames_.rend()) {
        pop_to(frames_.rend() - left - 1);
    } else if (pending_ == Transfer::function_return) {
        pop_call();
    } else if (pending_ == Transfer::exception_return) {
        // It may go on inside a handler whose return address is known, but is another.
        const auto handler = innermost_handler();
        if (handler != frames_.rend() && (address == 0 || handler->return_address == 0)) pop_exception();
    }
    pending_ = Transfer::continuation;
    is_paused_ = false;
    if (address == 0) restart();
}

void CallStack::refuse_depth() {
    owner_.space->code_map().warnings().note(
        owner_.space->code_map().name() + ": calls nest more than the limit of " + std::to_string(deepest) +
        " deep; the stack starts afresh there");
    restart();
}

void CallStack::open_presumed() {
    is_fresh_ = false;
    first_instruction_ = instructions_;
    const auto expected = calls_.expected_.find({owner_.thread->index, start_count_});
    if (expected == calls_.expected_.end()) return;
    for (const Function* function : std::views::reverse(expected->second)) {
        Call call = describe(function, presumed_.size(), true, 0);
        call.is_first = presumed_.empty();
        calls_.listener_.begin(owner_, call);
        presumed_.push_back(function);
    }
}

void CallStack::push(const Spot& spot, std::uint64_t return_address, Entry entry, bool is_partial,
                     bool is_late) {
    if (frames_.size() >= deepest) refuse_depth();
    const bool was_fresh = is_fresh_;
    if (was_fresh) open_presumed();
    const Function* function = spot.function->home;
    if (function->is_vague && !is_partial) {
        if (spot.has_code) function = spot.called();
        if (!spot.has_code && stub_) function = stub_;
    }
    if (function->saves_context && return_address != 0) {
        const SavedContext saved{return_address, frames_.size()};
        std::erase_if(contexts_,
                      [&](auto& old) { return old.address == saved.address && old.depth == saved.depth; });
        contexts_.push_back(saved);
    }
    const std::uint64_t first_instruction = is_late ? first_instruction_ : instructions_;
    Call call =
        describe(function, presumed_.size() + frames_.size(), is_partial, instructions_ - first_instruction);
    call.entry = entry;
    call.is_first = was_fresh && presumed_.empty();
    calls_.listener_.begin(owner_, call);
    // In place: copying what was only just stored would stall.
    frames_.emplace_back(function, spot.function->home, return_address, first_instruction,
                         entry == Entry::exception, spot.is_missing());
}

void CallStack::pop(bool is_partial) {
    const Frame frame = frames_.back();
    frames_.pop_back();
    while (!contexts_.empty() && contexts_.back().depth > frames_.size()) {
        contexts_.pop_back();
    }
    while (!passages_.empty() && passages_.back().depth > frames_.size()) {
        passages_.pop_back();
    }
    calls_.listener_.end(owner_, describe(frame.function, presumed_.size() + frames_.size(), is_partial,
                                          instructions_ - frame.first_instruction));
}

std::vector<CallStack::Frame>::reverse_iterator CallStack::innermost_handler() {
    return std::find_if(frames_.rbegin(), frames_.rend(),
                        [](const Frame& frame) { return frame.is_exception; });
}

/// Leaves the innermost function, if there is one.
void CallStack::pop_call() {
    if (!frames_.empty()) pop_to(frames_.size() - 1 - frames_.back().ends_handler);
}

/// Leaves the innermost handler. False if it was entered before the trace began.
bool CallStack::pop_exception() {
    const auto handler = innermost_handler();
    const bool is_known = handler != frames_.rend();
    pop_to(is_known ? frames_.rend() - handler - 1 : 0);
    return is_known;
}

/// The next handler follows the last at once, and returns in its place.
void CallStack::chain_handler() {
    const auto handler = innermost_handler();
    if (handler != frames_.rend()) interrupted_at_ = handler->return_address;
    pop_exception();
}

void CallStack::replace(const Spot& spot) {
    const Frame left = frames_.back();
    pop(false);
    push(spot, left.return_address, Entry::tail_call, false);
    frames_.back().is_exception = left.is_exception;
    frames_.back().ends_handler = left.ends_handler;
}

/// A handler's frame stands for the whole exception, so what it jumps to goes above it. False if the jump is
/// not a handler's own.
bool CallStack::jump_within_handler(const Spot& spot) {
    const bool has_jumped = frames_.back().ends_handler;
    if (!has_jumped && !frames_.back().is_exception) return false;
    const std::size_t handler = frames_.size() - 1 - has_jumped;
    const Function* home = spot.function->home;
    if (frames_[handler].home == home) {
        pop_to(handler + 1);
    } else if (handler > 0 && frames_[handler - 1].home == home && pending_ == Transfer::jump && !is_thumb_) {
        // An RTOS goes back to its idle loop without a return. On a Cortex-M, this can only be a tail call.
        pop_to(handler);
    } else {
        pop_to(handler + 1);
        push(spot, 0, Entry::tail_call, false);
        frames_.back().ends_handler = frames_.size() == handler + 2;
    }
    return true;
}

/// Makes the top frame that of `spot`, to which execution has come back.
void CallStack::settle(const Spot& spot) {
    const Function* home = spot.function->home;
    if (!frames_.empty() && frames_.back().home == home) return;
    // A stub stands for all the missing code behind it, such as the dynamic linker and then the library.
    if (spot.is_missing() && !frames_.empty() && frames_.back().function->is_stub) {
        frames_.back().home = home;
        frames_.back().is_missing = true;
        return;
    }
    if (!frames_.empty() || is_fresh_) return push(spot, 0, Entry::call, true);
    std::vector<const Function*>& found = calls_.found_[{owner_.thread->index, start_count_}];
    if (found.size() < deepest) found.push_back(home);
    if (presumed_.empty()) return push(spot, 0, Entry::call, true, true);
    frames_.push_back({presumed_.back(), home, 0, first_instruction_, false, spot.is_missing()});
    presumed_.pop_back();
}

bool CallStack::is_unwinding() const {
    return std::ranges::any_of(std::span(frames_).last(std::min(frames_.size(), unwinder_depth)),
                               [](const Frame& frame) { return frame.function->unwinds; });
}

/// Leaves frames until `spot` is in the top one, which must be among the first `limit`. False if none fits.
bool CallStack::come_back(const Spot& spot, std::size_t limit) {
    const auto leave = [&](std::size_t depth) {
        pop_to(depth);
        settle(spot);
        return true;
    };
    // Recursion leaves several frames of one function to choose from.
    for (const SavedContext& saved : std::views::reverse(contexts_)) {
        if (saved.address == spot.address) return leave(saved.depth);
    }
    std::size_t top = frames_.size();
    for (std::size_t index = top; index > 1 && index + unwinder_depth > frames_.size(); --index) {
        if (frames_[index - 1].function->resumes) top = limit = index - 2;
    }
    const Function* home = spot.function->home;
    for (std::size_t depth = top; home->is_vague && depth > 0; --depth) {
        if (frames_[depth - 1].return_address == spot.address) return leave(depth - 1);
    }
    // A missing file is usually on the stack already, as libc is below `main`, so reaching it again is no
    // reason to leave a function that can be seen. Only a return address is.
    const bool may_be_new = spot.is_missing() && top > 0 && !frames_.back().function->unwinds;
    for (std::size_t depth = top; depth > 0; --depth) {
        if (may_be_new && depth <= limit && !frames_[depth - 1].is_missing) break;
        if (depth <= limit && frames_[depth - 1].home == home) return leave(depth);
        if (frames_[depth - 1].return_address == spot.address) return leave(depth - 1);
    }
    return false;
}

void CallStack::return_to(const Spot& spot) {
    if (frames_.empty()) return settle(spot);
    if (frames_.back().ends_handler) pop(false);
    const Frame top = frames_.back();
    if (top.return_address == spot.address && !top.function->resumes) [[likely]] {
        pop(false);
        return settle(spot);
    }
    if (come_back(spot, frames_.size() - 1)) return;
    if (is_unwinding()) {
        pop_to(0);
    } else if (spot.is_entry() || top.is_exception) {
        // To a signal's trampoline, or to a new thread's first function.
        return replace(spot);
    } else if (top.return_address != 0) {
        // The stack itself was switched.
        restart();
    } else {
        pop(false);
    }
    settle(spot);
}

void CallStack::jump_to(const Spot& spot) {
    if (frames_.empty()) return settle(spot);
    if (frames_.back().home == spot.function->home) return;
    if (!spot.is_entry() && pending_ == Transfer::indirect_jump && !stub_) {
        // Any number of functions may share vague code, so being on the stack proves nothing of it.
        const bool may_be_any = spot.function->is_vague && spot.has_code && !is_unwinding();
        if (come_back(spot, may_be_any ? 0 : frames_.size())) return;
        if (is_unwinding() && !spot.function->is_vague) {
            pop_to(0);
            return settle(spot);
        }
    }
    if (!jump_within_handler(spot)) replace(spot);
}

void CallStack::return_from_handler(const Spot& spot) {
    // A handler that is interrupted as it returns leaves that to the next.
    auto handler = innermost_handler();
    const std::uint64_t expected = handler != frames_.rend() ? handler->return_address : 0;
    if (expected != 0 && expected != spot.address) {
        handler = std::find_if(handler, frames_.rend(), [&](const Frame& frame) {
            return frame.is_exception && frame.return_address == spot.address;
        });
        if (handler == frames_.rend()) {
            pop_exception();
            return resume_at(spot, expected, Entry::exception);
        }
        pop_to(frames_.rend() - handler);
    }
    pop_exception();
    settle(spot);
}

/// What ran meanwhile is not known, so it goes by where execution is now.
void CallStack::resume_at(const Spot& spot, std::uint64_t return_address, Entry entry) {
    if (spot.is_entry()) return push(spot, return_address, entry, false);
    if (!frames_.empty() && frames_.back().home == spot.function->home) return;
    if (!come_back(spot, frames_.size())) settle(spot);
}

void CallStack::arrive_at(const Spot& spot) {
    if (std::exchange(is_interrupted_, false) && spot.address != interrupted_at_) {
        // A signal's handler ends in a system call, which goes back to where the signal came.
        const auto handler = !is_paused_
                                 ? frames_.rend()
                                 : std::find_if(frames_.rbegin(), frames_.rend(), [&](const Frame& frame) {
                                       return frame.is_exception && frame.return_address == spot.address;
                                   });
        if (handler != frames_.rend()) {
            pop_to(frames_.rend() - handler - 1);
            return settle(spot);
        }

        return is_paused_ ? resume_at(spot, interrupted_at_, Entry::exception)
                          : push(spot, interrupted_at_, Entry::exception, false);
    }
    switch (pending_) {
        case Transfer::call:
            // A call to the next instruction only reads the program counter.
            if (spot.address == return_address_ && !spot.is_entry()) return;
            return is_paused_ ? resume_at(spot, return_address_, Entry::call)
                              : push(spot, return_address_, Entry::call, false);
        case Transfer::function_return:
            return return_to(spot);
        case Transfer::exception_return:
            return return_from_handler(spot);
        case Transfer::continuation:
            return settle(spot);
        case Transfer::resumption:
            return resume_at(spot, 0, Entry::call);
        default:
            if (is_paused_ && !spot.is_entry()) return resume_at(spot, 0, Entry::call);
            return jump_to(spot);
    }
}

void CallStack::arrive(std::uint64_t address) {
    const Spot& spot = calls_.spots_.locate(*owner_.space, address);
    const Function& function = *spot.function;
    low_ = function.start + spot.bias;
    size_ = function.is_vague ? 0 : function.end - function.start;
    const bool may_be_in_stub =
        function.is_stub || is_paused_ || is_interrupted_ || pending_ == Transfer::exception_return;
    if (may_be_in_stub && passes_stub(spot)) return;
    arrive_at(spot);
    pending_ = Transfer::jump;
    stub_ = nullptr;
    is_paused_ = false;
}

void CallStack::pause() {
    if (!is_paused_) {
        stub_time_ = time_;
        stub_timing_ = timing_;
    }
    if (pending_ == Transfer::function_return) {
        pop_call();
        pending_ = Transfer::resumption;
    } else if (pending_ == Transfer::exception_return) {
        pending_ = Transfer::resumption;
        if (!pop_exception()) restart();
    }
    is_paused_ = true;
    size_ = 0;
}

void CallStack::take_other(const Step& step) {
    switch (step.kind) {
        case Step::Kind::exception:
            // A system call that ends its function, and never returns, has not entered the next.
            if (step.start != 0 && (pending_ != Transfer::jump || step.start != return_address_ || stub_ ||
                                    is_paused_ || is_interrupted_))
                arrive(step.start);

            stub_time_ = time_;
            stub_timing_ = timing_;
            interrupted_at_ = step.start;
            if (pending_ == Transfer::exception_return) chain_handler();
            if (pending_ == Transfer::function_return) pop_call();
            if (!stub_) pending_ = Transfer::jump;
            is_interrupted_ = true;
            is_paused_ = false;
            size_ = 0;
            return;
        case Step::Kind::exception_return:
            if (!stub_) pending_ = Transfer::exception_return;
            is_interrupted_ = false;
            return;
        case Step::Kind::unreadable:
            arrive(step.start);
            pause();
            show_stub();
            pending_ = Transfer::resumption;
            return;
        case Step::Kind::pause:
            return pause();
        case Step::Kind::lost:
            // Both sides of a hole may tell of it.
            if (std::exchange(has_lost_, true) && is_fresh_) return;
            restart();
            [[fallthrough]];
        default:
            calls_.listener_.note(owner_, step);
    }
}

void CallStack::follow(const Stretch& stretch) {
    if (owner_.space && owner_.space != stretch.owner.space) {
        time_ = stretch.steps.front().time;
        if (owner_.space->program() != stretch.owner.space->program()) restart();
        size_ = 0;
    }
    owner_ = stretch.owner;
    for (const Step& step : stretch.steps) {
        time_ = step.time;
        timing_ = step.timing;
        if (step.kind != Step::Kind::run) [[unlikely]] {
            take_other(step);
            continue;
        }
        if (pending_ > Transfer::indirect_jump || step.start - low_ >= size_) {
            is_thumb_ = step.set == InstructionSet::t32;
            arrive(step.start);
        }
        instructions_ += step.count;
        if (stub_) continue;
        constexpr Transfer transfers[] = {Transfer::jump,
                                          Transfer::jump,
                                          Transfer::call,
                                          Transfer::indirect_jump,
                                          Transfer::call,
                                          Transfer::function_return,
                                          Transfer::exception_return};
        pending_ = step.branches() ? transfers[static_cast<int>(step.type)] : Transfer::jump;
        return_address_ = step.end;
    }
}

}  // namespace braid::execution
