#pragma once

#include <algorithm>
#include <vector>

#include "timeline/event.hpp"

namespace braid::capture {

/// Lends one source's times to the others in its buffer, by where their packets lie among its own.
class OffsetClock {
public:
    /// Nothing before `offset` is later than `time`. Offsets come in order.
    void add(std::uint64_t offset, timeline::Time time) {
        if (!marks_.empty() && time <= marks_.back().time) return;
        marks_.push_back({offset, time});
    }

    bool empty() const { return marks_.empty(); }

    /// The next time that is known, or else the last.
    timeline::Time operator()(std::uint64_t offset) const {
        if (marks_.empty()) return timeline::no_time;
        const auto next = std::ranges::lower_bound(marks_, offset, {}, &Mark::offset);
        return (next == marks_.end() ? marks_.back() : *next).time;
    }

private:
    struct Mark {
        std::uint64_t offset;
        timeline::Time time;
    };

    std::vector<Mark> marks_;
};

}  // namespace braid::capture
