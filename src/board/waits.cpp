#include "board/waits.hpp"

#include <algorithm>

#include "base/bits.hpp"
#include "base/quantity.hpp"

namespace braid::board {
namespace {

// The architecture bounds none of these waits. Most end within microseconds, but a unit cannot stop until its
// FIFO has drained, which takes as long as something downstream holds it up.
constexpr std::int64_t polling_time = 100'000;
constexpr std::int64_t longest_sleep = 10'000'000;

struct Progress {
    std::size_t next_step = 0;
    std::optional<Wait> wait;
    std::int64_t since = 0;
};

/// Goes as far as it can without waiting. Returns whether the task has ended.
bool advance(Task& task, Progress& progress, Bus& bus, std::int64_t timeout,
             std::vector<WaitReport>& reports) {
    while (!task.timed_out) {
        if (const std::optional<Wait>& wait = progress.wait) {
            // The time is read first, so being descheduled between the two cannot look like a time-out.
            const bool is_late = bus.now() - progress.since >= timeout;
            const bool has_come = bit(task.device->read(wait->which), wait->position) == wait->value;
            if (!has_come && !is_late) return false;
            task.timed_out = !has_come;
            reports.push_back(
                {task.device->component.name, *wait, bus.now() - progress.since, task.timed_out});
            progress.wait.reset();
        } else if (progress.next_step < task.steps.size()) {
            progress.wait = task.steps[progress.next_step++]();
            progress.since = bus.now();
        } else {
            break;
        }
    }
    return true;
}

}  // namespace

std::string WaitReport::text() const {
    return component + ": " + wait.which.name + " bit " + std::to_string(wait.position) +
           (timed_out ? " did not become " : " became ") + (wait.value ? "1" : "0") +
           (timed_out ? " within " : " after ") + format_duration(duration);
}

void run_together(std::vector<Task>& tasks, Bus& bus, std::int64_t timeout,
                  std::vector<WaitReport>& reports) {
    std::vector<Progress> progress(tasks.size());
    for (;;) {
        std::int64_t earliest = INT64_MAX;
        std::int64_t latest = INT64_MIN;
        for (std::size_t index = 0; index < tasks.size(); ++index) {
            if (advance(tasks[index], progress[index], bus, timeout, reports)) continue;
            earliest = std::min(earliest, progress[index].since);
            latest = std::max(latest, progress[index].since);
        }
        if (earliest == INT64_MAX) return;
        // Each sleep is a quarter of the time waited so far, so a reported time is at most a quarter too
        // long.
        const std::int64_t now = bus.now();
        const std::int64_t pause = std::min({(now - latest) / 4, longest_sleep, timeout - (now - earliest)});
        if (now - latest >= polling_time && pause > 0) bus.sleep(pause);
    }
}

}  // namespace braid::board
