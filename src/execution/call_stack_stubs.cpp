// A PLT entry or a veneer is no call of its own: the transfer that reached it stays pending until its target
// is seen, even if a handler runs or tracing pauses on the way. Its instructions count as the caller's.

#include <utility>

#include "execution/call_stack.hpp"

namespace braid::execution {

/// Whether the pending transfer is only passing through `spot`.
bool CallStack::passes_stub(const Spot& spot) {
    const Function& function = *spot.function;
    // Tracing may also have paused between a branch and the stub that it led to.
    if (function.is_stub && !stub_ && pending_ <= Transfer::call && !is_interrupted_ && spot.is_entry())
        is_paused_ = false;
    if (is_paused_ || is_interrupted_ || pending_ == Transfer::exception_return ||
        pending_ == Transfer::continuation)
        resume_passage(spot);
    const bool passes = pending_ <= Transfer::call && !is_interrupted_ && !is_paused_ && !frames_.empty();
    if (!function.is_stub || !passes || frames_.back().home == &function) return false;
    if (!stub_) stub_ = &function;
    size_ = 0;
    return true;
}

/// After a pause or an exception, `spot` shows what became of a transfer that was in a stub.
void CallStack::resume_passage(const Spot& spot) {
    const Function& function = *spot.function;
    if (!stub_) {
        if (!function.is_stub || passages_.empty()) return;
        // The handler is over.
        const Passage passage = passages_.back();
        passages_.pop_back();
        pop_to(passage.depth);
        stub_ = passage.stub;
        return_address_ = passage.return_address;
        pending_ = passage.transfer;
    } else if (is_interrupted_ && !function.is_stub) {
        if (!passages_.empty() && passages_.back().depth == frames_.size()) passages_.pop_back();
        passages_.push_back({std::exchange(stub_, nullptr), return_address_, frames_.size(), pending_});
        pending_ = Transfer::jump;
        return;
    } else if (!function.is_stub) {
        // A target that is filtered out may call back into the stub's own file.
        const bool is_callback = function.module == stub_->module && stub_->name.ends_with("@plt") &&
                                 stub_->name != function.name + "@plt";
        if (is_callback || !(spot.is_entry() || spot.is_missing())) return show_stub();
    }
    is_paused_ = is_interrupted_ = false;
}

/// Where a stub's target is not seen, the stub stands for it.
void CallStack::show_stub() {
    if (!stub_) return;
    const Spot spot{.function = std::exchange(stub_, nullptr)};
    const Time time = std::exchange(time_, stub_time_);
    const Timing timing = std::exchange(timing_, stub_timing_);
    pending_ == Transfer::call ? push(spot, return_address_, Entry::call, false) : replace(spot);
    time_ = time;
    timing_ = timing;
    pending_ = Transfer::resumption;
}

}  // namespace braid::execution
