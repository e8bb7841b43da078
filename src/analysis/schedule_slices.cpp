#include "analysis/schedule_slices.hpp"

namespace braid::analysis {

void ScheduleSlices::add_activity(ThreadState& state) {
    state.active_in_epoch = epoch_;
    add({.time = current_.time, .thread = &state});
}

void ScheduleSlices::add(const ScheduleStep& step) {
    constexpr std::size_t steps_per_slice = 4096;
    if (!job_) return scheduler_.take(step);
    filling_.push_back(step);
    if (filling_.size() < steps_per_slice) return;
    job_->finish();
    std::swap(filling_, taking_);
    job_->start([this] { take_all(taking_); });
}

void ScheduleSlices::take_all(std::vector<ScheduleStep>& steps) {
    for (const ScheduleStep& step : steps) {
        scheduler_.take(step);
    }
    steps.clear();
}

Scheduler& ScheduleSlices::catch_up() {
    if (job_) job_->finish();
    take_all(filling_);
    ++epoch_;
    scheduler_.move_to(current_);
    return scheduler_;
}

}  // namespace braid::analysis
