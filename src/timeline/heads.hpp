#pragma once

#include <algorithm>
#include <vector>

#include "timeline/event.hpp"

namespace braid::timeline {

/// A binary heap of the next times of several sequences. At equal times, the lower number goes first.
class Heads {
public:
    struct Head {
        Time time;
        std::size_t number;

        /// One wide comparison, because a branch on it could not be predicted.
        bool operator<(const Head& other) const {
            return (__int128_t{time} << 64 | number) < (__int128_t{other.time} << 64 | other.number);
        }
    };

    Heads() = default;
    explicit Heads(std::vector<Head> heads) : heap_(std::move(heads)) {
        std::sort(heap_.begin(), heap_.end());
    }

    bool is_empty() const { return heap_.empty(); }
    std::size_t first() const { return heap_[0].number; }

    /// Whether the first sequence would still be that at this time.
    bool stays_first(Time time) const {
        const Head head{time, first()};
        return (heap_.size() < 2 || head < heap_[1]) && (heap_.size() < 3 || head < heap_[2]);
    }

    void advance_first(Time time) { sink({time, first()}); }

    void remove_first() {
        const Head last = heap_.back();
        heap_.pop_back();
        if (!heap_.empty()) sink(last);
    }

private:
    /// Replaces the top of the heap.
    void sink(const Head head) {
        Head* const heap = heap_.data();
        const std::size_t size = heap_.size();
        std::size_t hole = 0;
        for (std::size_t child = 1; child < size; child = 2 * hole + 1) {
            if (child + 1 < size) child += heap[child + 1] < heap[child];
            if (head < heap[child]) break;
            heap[hole] = heap[child];
            hole = child;
        }
        heap[hole] = head;
    }

    std::vector<Head> heap_;
};

}  // namespace braid::timeline
