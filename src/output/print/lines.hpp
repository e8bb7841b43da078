#pragma once

#include "output/blocks.hpp"
#include "output/print/writer.hpp"

namespace braid::output {

/// A place in the merge.
struct Turn {
    timeline::Time time = timeline::no_time;
    std::uint16_t stream = 0;

    auto operator<=>(const Turn&) const = default;
};

/// Rows of a bundle that was made for timeline::Demand::lines.
struct RowLines {
    timeline::Bundle bundle;
    std::shared_ptr<const void> owner;
    const std::string* thread_name = nullptr;
    /// How many spans enclose the bundle.
    std::size_t depth = 0;
    /// The bundle's own, unless time has stepped back.
    Turn turn;
    /// How many events and bundles came before it.
    std::uint64_t number = 0;

    /// By which it is put in order.
    timeline::Time time_of(const timeline::Bundle::Row& row) const {
        return std::max(bundle.begin_of(row), turn.time);
    }
    /// How many rows come no later than `last`.
    std::size_t count_until(Turn last) const;
};

/// A block of lines: single events in order, and rows that it merges with them.
class LineBlock {
public:
    /// `columns` are those after the last line that was written.
    LineBlock(std::unique_ptr<Writer> writer, Columns& columns, const TextBuffer::Sink& sink)
        : writer_(std::move(writer)), columns_(columns), sink_(sink) {}

    /// `turn` never falls, and `number` grows by 1 unless a bundle came between.
    void add(const timeline::Event& event, const Place& place, Turn turn, std::uint64_t number) {
        if (runs_.empty() || number != next_number_ || turn.stream != runs_.back().stream)
            runs_.push_back({events_.size(), turn.stream, number});
        next_number_ = number + 1;
        events_.push_back(event);
        places_.push_back(place);
        times_.push_back(turn.time);
        size_ += sizeof event + event.record_size;
    }

    void add(RowLines rows);

    std::size_t size() const { return size_; }
    void format();
    void write();

private:
    /// Single events that came one after another, from one stream.
    struct Run {
        std::size_t first;
        std::uint16_t stream;
        std::uint64_t number;
    };

    void format_with_rows();

    std::unique_ptr<Writer> writer_;
    Columns& columns_;
    const TextBuffer::Sink& sink_;
    std::vector<timeline::Event> events_;
    std::vector<Place> places_;
    std::vector<timeline::Time> times_;
    std::vector<Run> runs_;
    std::uint64_t next_number_ = 0;
    std::vector<RowLines> rows_;
    std::size_t size_ = 0;
    Columns assumed_;
};

/// Shares events and bundles out among blocks, so that all the lines of one come before those of the next.
class Lines {
public:
    Lines(Jobs& jobs, std::function<std::unique_ptr<LineBlock>()> make_block)
        : blocks_(jobs, std::move(make_block)) {}

    /// In the order of the merge. `places` is empty or has one for each.
    void add(std::span<const timeline::Event* const> events, std::span<const Place> places);
    /// Writes all that was added.
    void flush();

private:
    void add_bundle(const timeline::Event& event, std::size_t depth);
    std::size_t depth_within_bundle(const timeline::Event& event) const;
    void limit_block(const RowLines& rows);
    void hand_over(Turn last);
    void pass_on_before(timeline::Time time);

    /// By the thread's slot: the rows that are in no block yet.
    std::vector<RowLines> waiting_;
    std::vector<std::uint32_t> waiting_slots_;
    /// The block is full with the rows up to this time.
    timeline::Time full_at_ = timeline::end_of_time;
    Turn latest_;
    std::uint64_t count_ = 0;
    Blocks<LineBlock> blocks_;
};

}  // namespace braid::output
