#include "output/print/lines.hpp"

#include <array>

#include "timeline/heads.hpp"
#include "timeline/thread.hpp"

namespace braid::output {
namespace {

using timeline::Bundle;
using timeline::Event;
using timeline::Time;

constexpr std::size_t rows_per_block = 2048;

bool is_end(const Bundle& bundle, const Bundle::Row& row) {
    return bundle.keys[row.key].is_end;
}

}  // namespace

std::size_t RowLines::count_until(Turn last) const {
    const auto later = std::ranges::upper_bound(bundle.rows, last, {},
                                                [&](auto& row) { return Turn{time_of(row), turn.stream}; });
    return static_cast<std::size_t>(later - bundle.rows.begin());
}

void LineBlock::add(RowLines rows) {
    size_ += sizeof rows + rows.bundle.rows.size_bytes();
    rows_.push_back(std::move(rows));
}

void LineBlock::format_with_rows() {
    struct Sequence {
        std::pair<std::uint16_t, std::uint64_t> rank;
        /// Null for single events.
        const RowLines* rows;
        std::size_t next;
        std::size_t end;
    };
    std::vector<Sequence> sequences;
    sequences.reserve(runs_.size() + rows_.size());

    for (const Run& run : runs_) {
        sequences.push_back({{run.stream, run.number},
                             nullptr,
                             run.first,
                             &run == &runs_.back() ? events_.size() : (&run)[1].first});
    }
    for (const RowLines& rows : rows_) {
        sequences.push_back({{rows.turn.stream, rows.number}, &rows, 0, rows.bundle.rows.size()});
    }
    std::ranges::sort(sequences, {}, &Sequence::rank);
    const auto time_of = [&](const Sequence& each) {
        return each.rows ? each.rows->time_of(each.rows->bundle.rows[each.next]) : times_[each.next];
    };
    std::vector<timeline::Heads::Head> firsts;
    firsts.reserve(sequences.size());

    for (const Sequence& each : sequences) {
        firsts.push_back({time_of(each), firsts.size()});
    }

    // Few enough to stay in the first-level cache.
    std::array<Event, 64> events;
    std::array<Place, 64> places;
    std::size_t count = 0;
    for (timeline::Heads heads(std::move(firsts)); !heads.is_empty();) {
        Sequence& first = sequences[heads.first()];
        if (const RowLines* rows = first.rows) {
            const Bundle::Row& row = rows->bundle.rows[first.next];
            rows->bundle.fill(events[count], row);
            events[count].thread_name = rows->thread_name;
            places[count].depth = rows->depth + row.depth - rows->bundle.depth;
            places[count].duration = is_end(rows->bundle, row) ? row.duration : timeline::no_time;
        } else {
            events[count] = events_[first.next];
            places[count] = places_[first.next];
        }
        ++first.next == first.end ? heads.remove_first() : heads.advance_first(time_of(first));
        if (++count == events.size()) writer_->add(events, places);
        count %= events.size();
    }
    writer_->add(std::span(events).first(count), places);
}

void LineBlock::format() {
    assumed_ = writer_->columns();
    rows_.empty() ? writer_->add(events_, places_) : format_with_rows();
}

void LineBlock::write() {
    // Columns seldom widen, so each writer assumes that no other has widened them.
    if (assumed_ != columns_) {
        writer_->take();
        writer_->set_columns(columns_);
        format();
    }
    columns_ = writer_->columns();
    if (const std::string_view text = writer_->take(); !text.empty()) sink_(text);
    events_.clear();
    places_.clear();
    times_.clear();
    runs_.clear();
    rows_.clear();
    size_ = 0;
}

void Lines::limit_block(const RowLines& rows) {
    const std::size_t share = std::max<std::size_t>(rows_per_block / waiting_slots_.size(), 64);
    if (rows.bundle.rows.size() > share) full_at_ = std::min(full_at_, rows.time_of(rows.bundle.rows[share]));
}

/// Gives the block the waiting rows up to there.
void Lines::hand_over(Turn last) {
    std::erase_if(waiting_slots_, [&](std::uint32_t slot) {
        RowLines& rows = waiting_[slot];
        const std::span<const Bundle::Row> all = rows.bundle.rows;
        rows.bundle.rows = all.first(rows.count_until(last));
        if (!rows.bundle.rows.empty()) blocks_.block().add(rows);
        rows.bundle.rows = all.subspan(rows.bundle.rows.size());
        if (rows.bundle.rows.empty()) rows = {};
        return !rows.owner;
    });
    full_at_ = timeline::end_of_time;
    for (const std::uint32_t slot : waiting_slots_) {
        limit_block(waiting_[slot]);
    }
}

void Lines::pass_on_before(Time time) {
    while (full_at_ < time) {
        hand_over({full_at_, UINT16_MAX});
        if (blocks_.block().size() >= rows_per_block / 2 * sizeof(Bundle::Row)) blocks_.pass_on();
    }
}

void Lines::add_bundle(const Event& event, std::size_t depth) {
    const Bundle& bundle = bundle_of(event);
    if (bundle.rows.empty()) return;
    const std::uint32_t slot = event.thread->slot;
    if (slot >= waiting_.size()) waiting_.resize(slot + 1);
    // A thread's packets may touch, and a damaged one may even overlap the next.
    if (RowLines& before = waiting_[slot]; !before.owner) {
        waiting_slots_.push_back(slot);
    } else if (const Turn end{before.time_of(before.bundle.rows.back()), before.turn.stream};
               end <= latest_) {
        blocks_.block().add(std::move(before));
    } else {
        latest_ = end;
        pass_on_before(end.time);
        hand_over(end);
        waiting_slots_.push_back(slot);
    }
    waiting_[slot] = {bundle, bundle.owner.lock(), event.thread_name, depth, latest_, count_++};
    limit_block(waiting_[slot]);
}

/// The kernel's events come singly, in the midst of their thread's rows.
std::size_t Lines::depth_within_bundle(const Event& event) const {
    if (event.thread->slot >= waiting_.size()) return 0;
    const RowLines& rows = waiting_[event.thread->slot];
    const std::size_t before = rows.count_until(latest_);
    if (before == rows.bundle.rows.size()) return 0;
    const Bundle::Row& next = rows.bundle.rows[before];
    return next.depth - rows.bundle.depth + is_end(rows.bundle, next);
}

void Lines::add(std::span<const Event* const> events, std::span<const Place> places) {
    for (std::size_t index = 0; index < events.size(); ++index) {
        const Event& event = *events[index];
        Place place = places.empty() ? Place() : places[index];
        latest_ = std::max(latest_, {event.time, event.stream});
        if (full_at_ < latest_.time) pass_on_before(latest_.time);
        if (event.event_class->role == timeline::Role::bundle) {
            add_bundle(event, place.depth);
            continue;
        }
        if (!waiting_slots_.empty()) place.depth += depth_within_bundle(event);
        blocks_.block().add(event, place, latest_, count_++);
    }
    if (!blocks_.is_full()) return;
    hand_over(latest_);
    blocks_.pass_on();
}

void Lines::flush() {
    pass_on_before(timeline::end_of_time);
    hand_over({timeline::end_of_time, UINT16_MAX});
    blocks_.flush();
}

}  // namespace braid::output
