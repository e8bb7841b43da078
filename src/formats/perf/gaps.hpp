#pragma once

#include <array>

#include "timeline/gap.hpp"

namespace braid::perf {

/// Works out where a file's missing records lay in time. The file is the rings of the processors, copied in
/// turn, so its own order does not say. Tell it of every record, in that order.
class GapFinder {
public:
    explicit GapFinder(std::vector<timeline::Gap>& gaps) : gaps_(gaps) {}

    /// `cpu` is `no_id` if the record does not say.
    void see(timeline::Time time, std::int32_t cpu) {
        latest_ = std::max(latest_, time);
        last_ = time;
        if (static_cast<std::size_t>(cpu) < last_by_cpu_.size()) [[likely]] {
            last_by_cpu_[cpu] = time;
        } else if (cpu != timeline::no_id) {
            add_cpu(cpu, time);
        }
        if (damage_) [[unlikely]] {
            see_after_damage();
        }
    }

    /// PERF_RECORD_FINISHED_ROUND
    void finish_round();
    /// PERF_RECORD_LOST, before it is given to `see`.
    void see_loss(timeline::Time time, std::int32_t cpu);
    /// Bytes were skipped here.
    void see_damage();

private:
    void add_cpu(std::int32_t cpu, timeline::Time time);
    void see_after_damage();
    timeline::Time complete_until() const;

    std::vector<timeline::Gap>& gaps_;
    timeline::Time last_ = timeline::no_time;
    timeline::Time latest_ = timeline::no_time;
    std::vector<timeline::Time> last_by_cpu_;
    /// The latest time at the end of the last two rounds. No record of a round is before the older.
    std::array<timeline::Time, 2> rounds_{timeline::no_time, timeline::no_time};
    bool has_rounds_ = false;

    /// Damage whose end is not known yet.
    struct Damage {
        std::size_t gap = 0;
        unsigned rounds = 0;
        std::size_t records = 0;
    };
    std::optional<Damage> damage_;
};

}  // namespace braid::perf
