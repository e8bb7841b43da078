#include "execution/lane.hpp"

#include <algorithm>
#include <utility>

namespace braid::execution {
namespace {

/// Nanoseconds for an instruction, where stamps do not say. The second errs on the fast side, so that a
/// thread's last steps on one processor stay before its first on the next.
constexpr double usual_rate = 1;
constexpr double rate_after_stamps = 0.25;

bool is_break(const Step& step) {
    return step.kind >= Step::Kind::pause && step.kind <= Step::Kind::unreadable;
}

/// Where nothing is stamped, messages take time too, so that they can be told apart.
std::uint32_t instructions_of(const Step& step, bool has_stamps) {
    return step.kind == Step::Kind::run ? step.count : !has_stamps && step.is_message();
}

double time_between(Time earlier, Time later) {
    return later <= earlier ? 0 : static_cast<double>(static_cast<std::uint64_t>(later) - earlier);
}

}  // namespace

void Lane::enter(const Owner& owner) {
    if (!owners_.empty()) {
        const Owner& last = owners_.back().second;
        if (last == owner) return;
        if (last.thread != owner.thread && last.cpu == owner.cpu) add({.kind = Step::Kind::pause});
        if (owners_.back().first == steps_.size()) owners_.pop_back();
    }
    owners_.emplace_back(steps_.size(), owner);
}

std::uint64_t Lane::instructions_from(std::size_t first) const {
    std::uint64_t count = 0;
    for (const Step& step : std::span(steps_).subspan(first)) {
        count += instructions_of(step, has_started_);
    }
    return count;
}

/// Dates steps up to `end`, from `start` nanoseconds after the last time.
void Lane::spread(std::size_t end, double start, double rate) {
    const Timing label = has_started_ ? std::max(best_, Timing::interpolated) : Timing::unaligned;
    const double room = time_between(last_time_, timeline::end_of_time) / 2;
    for (; dated_ < end; ++dated_) {
        Step& step = steps_[dated_];
        step.time = last_time_ + static_cast<Time>(std::min(start, room));
        step.timing = is_stamped_ && start == 0 ? best_ : label;
        is_stamped_ &= step.kind != Step::Kind::run && !step.is_message() && !is_break(step);
        start += rate * instructions_of(step, has_started_);
    }
}

void Lane::stamp(Time time) {
    const bool is_first = !std::exchange(has_started_, true);
    time = std::max(time, last_time_);
    const double elapsed = time_between(last_time_, time);
    const auto count = static_cast<double>(instructions_from(dated_));
    const double even_rate = count == 0 ? 0 : elapsed / count;
    std::size_t resumed = steps_.size();
    while (resumed > dated_ && !is_break(steps_[resumed - 1])) {
        --resumed;
    }
    if (resumed == dated_ && !is_first && count != 0) {
        spread(steps_.size(), 0, even_rate);
    } else {
        // Most of the time passed while nothing was traced, so steps keep close to their own side's stamp.
        const double rate = std::min(even_rate, usual_rate);
        if (!is_first) spread(resumed, 0, rate);
        const double rest = rate * static_cast<double>(instructions_from(dated_));
        spread(steps_.size(), std::max(elapsed - rest, 0.0), rate);
    }
    last_time_ = time;
    is_stamped_ = was_stamped_ = true;
}

void Lane::extrapolate(Time limit) {
    const auto count = static_cast<double>(instructions_from(dated_));
    const double rate = std::min(has_started_ ? rate_after_stamps : usual_rate,
                                 time_between(last_time_, limit) / std::max(count, 1.0));
    spread(steps_.size(), 0, rate);
    last_time_ += static_cast<Time>(rate * count);
}

void StepQueue::add(Lane& lane, Time shift) {
    const std::size_t count = std::exchange(lane.dated_, 0);
    has_undated_ = count < lane.steps_.size();
    if (count == 0) return;
    Chunk& chunk = chunks_.emplace_back(Chunk{std::move(spare_), lane.owners_});
    chunk.steps.assign(lane.steps_.begin() + static_cast<std::ptrdiff_t>(count), lane.steps_.end());
    std::swap(chunk.steps, lane.steps_);
    chunk.steps.resize(count);
    size_ += count;
    for (Step& step : std::span(chunk.steps).first(shift == 0 ? 0 : count)) {
        step.time += shift;
    }
    const auto later =
        std::ranges::upper_bound(lane.owners_, count, {}, [](const auto& each) { return each.first; });
    lane.owners_.erase(lane.owners_.begin(), later - 1);
    for (auto& [first, owner] : lane.owners_) {
        first -= std::min(first, count);
    }
}

const Thread* StepQueue::next_thread() {
    const Chunk& chunk = chunks_.front();
    while (owner_ + 1 < chunk.owners.size() && chunk.owners[owner_ + 1].first <= head_) {
        ++owner_;
    }
    return chunk.owners[owner_].second.thread;
}

Stretch StepQueue::take(Time until, bool ends_at_pause) {
    next_thread();
    Chunk& chunk = chunks_.front();
    const std::span<const Step> steps = chunk.steps;

    const std::size_t first = head_;
    const std::size_t limit = owner_ + 1 < chunk.owners.size()
                                  ? std::min(steps.size(), chunk.owners[owner_ + 1].first)
                                  : steps.size();
    if (until == timeline::end_of_time && !ends_at_pause) head_ = limit - 1;
    do {
        ++head_;
    } while (head_ < limit && steps[head_].time <= until && !(ends_at_pause && is_break(steps[head_ - 1])));
    const Stretch stretch{chunk.owners[owner_].second, steps.subspan(first, head_ - first)};
    size_ -= head_ - first;
    is_running_ = !is_break(stretch.steps.back());

    if (head_ == steps.size()) {
        spare_ = std::move(chunk.steps);
        chunks_.pop_front();
        head_ = owner_ = 0;
    }
    return stretch;
}

}  // namespace braid::execution
