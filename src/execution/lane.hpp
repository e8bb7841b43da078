#pragma once

#include <deque>
#include <utility>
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
    void add(const Step& step) { add_run() = step; }
    /// Quicker, for a step that the caller then fills in.
    Step& add_run() { return steps_.emplace_back(); }
    /// Everything added so far had happened by `time`, and nothing else had.
    void stamp(Time time);

    /// Only just after it was added.
    Step& last() { return steps_.back(); }

    // The rest is for readers.

    std::size_t dated() const { return dated_; }
    std::size_t undated() const { return steps_.size() - dated_; }
    Time last_time() const { return last_time_; }
    /// Whether a stamp has come since the last call.
    bool take_was_stamped() { return std::exchange(was_stamped_, false); }
    /// Dates the steps after the last stamp without waiting for another, and no later than `limit`.
    void extrapolate(Time limit);
    /// Releases them with no time at all.
    void skip_dating() { dated_ = steps_.size(); }

private:
    friend class StepQueue;

    std::uint64_t instructions_from(std::size_t first) const;
    void spread(std::size_t end, double start, double rate);

    std::vector<Step> steps_;
    std::vector<std::pair<std::size_t, Owner>> owners_;  ///< With each one's first step
    std::size_t dated_ = 0;
    Time last_time_;
    Timing best_;
    bool is_stamped_ = false;  ///< `last_time_` is a stamp
    bool has_started_ = false;
    bool was_stamped_ = false;
};

/// The dated steps that were taken from a lane, and wait to be read.
class StepQueue {
public:
    /// Takes them, and adds `shift` to their times.
    void add(Lane& lane, Time shift);

    std::size_t size() const { return size_; }
    /// It is empty, and its lane had steps without times.
    bool is_waiting() const { return size_ == 0 && has_undated_; }
    Time next_time() const { return chunks_.front().steps[head_].time; }
    /// It must not be empty.
    const Thread* next_thread();
    /// No break has come since the last step that was taken.
    bool is_running() const { return is_running_; }
    /// Steps of one owner: at least one, and none that begins after `until`. They last until either is called
    /// again.
    Stretch take(Time until, bool ends_at_pause);

private:
    struct Chunk {
        std::vector<Step> steps;
        std::vector<std::pair<std::size_t, Owner>> owners;
    };

    std::deque<Chunk> chunks_;
    /// In the first chunk.
    std::size_t head_ = 0;
    std::size_t owner_ = 0;
    std::size_t size_ = 0;
    bool has_undated_ = false;
    bool is_running_ = false;

    /// What was read last, which is then used again.
    std::vector<Step> spare_;
};

}  // namespace braid::execution
