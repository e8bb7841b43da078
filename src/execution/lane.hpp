#pragma once

#include <deque>
#include <vector>

#include "execution/step.hpp"

namespace braid::execution {

/// Steps that happened one after another, as on one processor. A decoder adds them with what times it has,
/// and the lane works out the rest.
class Lane {
public:
    /// No step is dated before `start`, or given a better label than `best`.
    Lane(Time start, Timing best) : last_time_(start), best_(best) {}

    /// Says whose steps follow; call it before the first. A thread that loses its CPU is paused.
    void enter(const Owner& owner);
    void add(const Step& step) { steps_.push_back(step); }
    /// Quicker, for a step that the caller then fills in.
    Step& add_run() { return steps_.emplace_back(); }
    /// Everything added so far had happened by `time`, and nothing else had.
    void stamp(Time time);

    // The rest is for the Reader.

    std::size_t dated() const { return dated_ - head_; }
    std::size_t undated() const { return steps_.size() - dated_; }
    Time next_time() const { return steps_[head_].time; }
    Time last_time() const { return last_time_; }
    /// Dates the steps after the last stamp without waiting for another, and no later than `limit`.
    void extrapolate(Time limit);
    /// Releases them with no time at all.
    void skip_dating() { dated_ = steps_.size(); }
    /// Dated steps of one owner: at least one, and none that begins after `until`.
    Stretch take(Time until, bool ends_at_pause);
    /// Frees what was taken.
    void compact();

private:
    std::uint64_t instructions_from(std::size_t first) const;
    void spread(std::size_t end, double start, double rate);

    std::vector<Step> steps_;
    std::deque<std::pair<std::size_t, Owner>> owners_;  ///< With each one's first step
    std::size_t head_ = 0;
    std::size_t dated_ = 0;
    Time last_time_;
    Timing best_;
    bool is_stamped_ = false;  ///< `last_time_` is a stamp
    bool has_started_ = false;
};

}  // namespace braid::execution
