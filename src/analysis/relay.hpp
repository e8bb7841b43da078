#pragma once

#include <algorithm>
#include <utility>

#include "base/jobs.hpp"

namespace braid::analysis {

/// Hands a Worker its slices, in order and on another core, while the reader fills the next. The worker's
/// `take(Slice&)` leaves the slice empty.
template <typename Worker, typename Slice>
class Relay {
public:
    template <typename... Arguments>
    explicit Relay(Jobs& jobs, Arguments&&... arguments)
        : worker_(std::forward<Arguments>(arguments)...), job_(jobs) {}

    Slice& filling() { return filling_; }

    void pass_on() {
        job_.finish();
        std::swap(filling_, taking_);
        job_.start([this] { worker_.take(taking_); });
    }

    /// The worker has then taken everything, and is the caller's until the next slice is passed on.
    Worker& catch_up() {
        job_.finish();
        worker_.take(filling_);
        return worker_;
    }

private:
    Slice filling_;
    /// The job's, and so on cache lines of their own.
    alignas(64) Slice taking_;
    Worker worker_;
    alignas(64) Job job_;
};

/// How many relays keep all of `jobs` busy. The reader is one of those.
inline unsigned relays_for(const Jobs& jobs) {
    // The one reader cannot feed more, and each costs memory.
    constexpr unsigned most_useful = 16;
    return std::clamp(jobs.count() - 1, 1U, most_useful);
}

}  // namespace braid::analysis
