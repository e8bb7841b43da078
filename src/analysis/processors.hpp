#pragma once

#include <algorithm>
#include <utility>

#include "analysis/thread_states.hpp"

namespace braid::analysis {

/// What the switches and interrupts so far say of one processor. It depends on no thread's Schedule, so it is
/// known before those are worked out.
struct Processor {
    /// The thread that came onto it last, unless it was seen to leave, and the one that left last.
    ThreadState* current = nullptr;
    const ThreadState* former = nullptr;
    /// No running interval may start on it before this.
    Time accounted = timeline::no_time;
    int interrupts = 0;

    /// A thread has had it until `end`. Returns since when, at the earliest.
    Time account(Time end) { return std::exchange(accounted, std::max(accounted, end)); }
};

class Processors {
public:
    /// One of the thread's machine. Null if `number` can be none's.
    [[gnu::always_inline]] Processor* find(const ThreadState& state, std::int32_t number) {
        if (!is_known(number)) return nullptr;
        const auto index = static_cast<std::size_t>(number);
        if (state.machine >= machines_.size() || index >= machines_[state.machine].size()) [[unlikely]] {
            add(state.machine, index);
        }
        return &machines_[state.machine][index];
    }

    static bool is_known(std::int32_t number) { return number >= 0 && number < 1 << 16; }

    /// After a gap, a thread may leave a processor again without having come.
    void forget_former() {
        for (std::vector<Processor>& processors : machines_) {
            for (Processor& processor : processors) {
                processor.former = nullptr;
            }
        }
    }

private:
    [[gnu::noinline]] void add(std::size_t machine, std::size_t index) {
        if (machine >= machines_.size()) machines_.resize(machine + 1);
        if (index >= machines_[machine].size()) machines_[machine].resize(index + 1);
    }

    std::vector<std::vector<Processor>> machines_;
};

}  // namespace braid::analysis
