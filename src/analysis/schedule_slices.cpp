#include "analysis/schedule_slices.hpp"

#include <utility>

namespace braid::analysis {

void ScheduleSlices::add_activity(ThreadState& state) {
    state.active_in_epoch = epoch_;
    add({.time = current_.time, .thread = &state});
}

void ScheduleSlices::use(Jobs& jobs) {
    constexpr std::size_t steps_per_slice = 4096;
    if (jobs.count() == 1) return;
    job_.emplace(jobs);
    filling_.resize(steps_per_slice);
    taking_.resize(steps_per_slice);
}

void ScheduleSlices::pass_on() {
    filled_ = 0;
    if (!job_) return scheduler_.take(filling_.front());
    job_->finish();
    std::swap(filling_, taking_);
    job_->start([this] { take_all(taking_); });
}

void ScheduleSlices::take_all(std::span<const ScheduleStep> steps) {
    for (const ScheduleStep& step : steps) {
        scheduler_.take(step);
    }
}

Scheduler& ScheduleSlices::catch_up() {
    if (job_) job_->finish();
    take_all(std::span(filling_).first(std::exchange(filled_, 0)));
    ++epoch_;
    scheduler_.move_to(current_);
    return scheduler_;
}

}  // namespace braid::analysis
