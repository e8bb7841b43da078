#include "formats/perf/gaps.hpp"

#include <algorithm>

namespace braid::perf {

using timeline::Gap;
using timeline::no_time;
using timeline::Time;

void GapFinder::add_cpu(std::int32_t cpu, Time time) {
    constexpr std::size_t most_cpus = 1 << 16;
    if (static_cast<std::size_t>(cpu) >= most_cpus) return;
    last_by_cpu_.resize(cpu + 1, no_time);
    last_by_cpu_[cpu] = time;
}

/// Every ring has been read up to this time.
Time GapFinder::complete_until() const {
    if (has_rounds_) return rounds_[0];
    Time earliest = last_;
    for (const Time time : last_by_cpu_) {
        if (time != no_time) earliest = std::min(earliest, time);
    }
    return earliest;
}

void GapFinder::finish_round() {
    has_rounds_ = true;
    rounds_ = {rounds_[1], latest_};
    if (!damage_ || ++damage_->rounds < 2) return;
    gaps_[damage_->gap].end = latest_;
    damage_.reset();
}

void GapFinder::see_loss(Time time, std::int32_t cpu) {
    // A ring drops records from when it is full until the loss is reported.
    const bool has_ring = static_cast<std::size_t>(cpu) < last_by_cpu_.size();
    const Time begin = has_ring ? last_by_cpu_[cpu] : cpu != timeline::no_id ? no_time : complete_until();
    gaps_.push_back({std::min(begin, time), time, Gap::Cause::dropped, Gap::kernel, cpu});
}

void GapFinder::see_damage() {
    if (!damage_)
        gaps_.push_back({complete_until(), timeline::end_of_time, Gap::Cause::damaged, Gap::kernel});
    damage_ = {damage_ ? damage_->gap : gaps_.size() - 1};
}

/// Without rounds, as many records as a large ring holds stand for one.
void GapFinder::see_after_damage() {
    constexpr std::size_t records_in_a_round = 1 << 14;
    if (has_rounds_ || ++damage_->records < records_in_a_round) return;
    gaps_[damage_->gap].end = latest_;
    damage_.reset();
}

}  // namespace braid::perf
