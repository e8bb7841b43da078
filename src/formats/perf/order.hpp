#pragma once

#include "formats/perf/header.hpp"
#include "timeline/batch.hpp"

/// A perf.data is CPUs' rings copied in turn, and only some writers mark how far its order can be trusted.
/// So a first pass notes the earliest time in each block of records. A record is then due as soon as no
/// unread block starts before it: the order is exact for any writer, and only the overlap is held in memory.
namespace braid::perf {

using timeline::Time;

/// A record from the kernel.
struct TimedRecord {
    /// A record without a time of its own has that of the one before it.
    Time time = timeline::no_time;
    const Attribute* attribute = nullptr;
    const std::uint8_t* data = nullptr;
    std::uint64_t offset = 0;
    std::uint16_t size = 0;
    std::uint16_t misc = 0;
    std::uint8_t type = 0;
    bool has_own_time = false;
    std::uint16_t part = 0;

    Bytes body() const { return {data, size}; }
};

struct Survey {
    /// For each part and block, the earliest time from that block on.
    std::vector<std::vector<Time>> floors;
    Time first_time = timeline::no_time;
    /// The sum of PERF_RECORD_LOST.
    std::uint64_t lost_in_rings = 0;
};

/// The first pass, which also completes `header`.
Survey survey(Header& header, timeline::Warnings& warnings);

/// The second pass. Records of equal time stay in the order written.
class TimeOrder {
public:
    TimeOrder(const Header& header, const Survey& survey, timeline::Warnings& warnings);

    /// Null at the end. The record and its bytes last until `release`.
    const TimedRecord* next() {
        if (current_.next != current_.end && current_.next->time < limit_) [[likely]] {
            return current_.next++;
        }
        return next_from_any_run();
    }
    void release() { finished_.clear(); }
    bool holds_much() const { return finished_.size() > 64; }

private:
    struct Block {
        std::vector<TimedRecord> records;
        timeline::Arena copies;
    };
    /// Records of one block whose times do not fall.
    struct Run {
        const TimedRecord* next = nullptr;
        const TimedRecord* end = nullptr;
        std::uint64_t number = 0;
        std::shared_ptr<const Block> block;
    };
    struct Input {
        RecordReader reader;
        std::span<const Time> floors;
        Time previous = timeline::no_time;
    };

    static bool comes_later(const Run& left, const Run& right);
    const TimedRecord* next_from_any_run();
    Input* earliest_input();
    void load_block(Input& input);
    void add_run(Run run);

    const Header& header_;
    timeline::Warnings& warnings_;
    std::vector<Input> inputs_;
    std::vector<Run> heap_;
    Run current_;
    /// Before this time, nothing can come ahead of the current run.
    Time limit_ = timeline::no_time;
    std::uint64_t run_count_ = 0;
    std::vector<std::shared_ptr<const Block>> finished_;
};

}  // namespace braid::perf
