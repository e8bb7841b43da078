#pragma once

#include "board/device.hpp"

namespace braid::board {

/// How one wait went.
struct WaitReport {
    std::string component;
    Wait wait;
    std::int64_t duration = 0;
    bool timed_out = false;

    /// `cpu0: ETMSR bit 1 became 1 after 12 us`
    std::string text() const;
};

struct Task {
    Device* device = nullptr;
    Steps steps;
    bool timed_out = false;
};

/// Takes all tasks through their steps side by side, so that their waits overlap. A task whose wait outlasts
/// `timeout` goes no further; the others do.
void run_together(std::vector<Task>& tasks, Bus& bus, std::int64_t timeout, std::vector<WaitReport>& reports);

}  // namespace braid::board
