#pragma once

#include <memory>
#include <span>
#include <vector>

#include "timeline/event.hpp"
#include "timeline/frame.hpp"

namespace braid::timeline {

class Filter;

/// Events of one thread that travel as one, whose role is `bundle`. Its spans are whole and nest, and nothing
/// elsewhere in the timeline bears on them, so they need no place in the merge. Its time is that of its first
/// row.
struct Bundle {
    /// What rows have in common.
    struct Key {
        /// For the reader to fill in when the key is new.
        std::uint32_t name = 0;
        SpanKind kind = SpanKind::scope;
        bool is_instant = false;
        /// Only under Demand::lines, where the end of a span is an instant that has its duration.
        bool is_end = false;

        bool is_chosen = true;
    };

    /// A span or an instant. Times are nanoseconds.
    struct Row {
        /// Since `base`.
        std::uint32_t begin;
        std::uint32_t duration;
        /// The time inside the spans directly below it.
        std::uint32_t children;
        /// Since `data`, for a span that of its beginning.
        std::uint32_t record;
        std::uint16_t key;
        /// The outermost rows have the bundle's `depth`.
        std::uint16_t depth;
    };

    struct Count {
        const EventClass* event_class;
        std::uint64_t events;
    };

    /// In the order in which they began.
    std::span<const Row> rows;
    /// Those of several bundles in a row.
    std::span<Key> keys;
    /// One event for each key, if no earlier bundle had these keys. Of a function, the tracker names it.
    std::span<Event> new_keys;
    const Event* key_events = nullptr;
    const std::uint8_t* data = nullptr;
    Time base = 0;
    std::uint16_t depth = 0;
    /// Its rows are decoded calls. They and `covered` count instructions instead of nanoseconds.
    bool has_calls = false;

    /// Whether it begins with a span, which then has `first_key` and `first_frame`. Each other outermost span
    /// lies in a frame that this bundle or an earlier one has begun with, under the same open spans.
    bool has_spans = false;
    std::uint16_t first_key = 0;
    Frame first_frame;
    /// The time inside the outermost spans, and the end of the last.
    Time covered = 0;
    Time end = no_time;

    /// A bundle without rows follows the others, at the time of their last event. It counts their events,
    /// and those that were left out.
    std::span<const Count> counts;
    /// Of all that it refers to, but for `data`.
    std::weak_ptr<const void> owner;

    /// As Summary::events counts them.
    std::uint64_t counted_events() const {
        std::uint64_t sum = 0;
        for (const auto& [event_class, events] : counts) {
            sum += event_class->is_derived ? 0 : events;
        }
        return sum;
    }

    Time begin_of(const Row& row) const { return base + row.begin; }
    /// Only under Demand::fields and Demand::lines. The event lacks its thread.
    void fill(Event& event, const Row& row) const {
        event = key_events[row.key];
        event.time = begin_of(row);
        event.record = data + row.record;
    }
};

/// For an event whose role is `bundle`.
inline Bundle& bundle_of(const Event& event) {
    return *reinterpret_cast<Bundle*>(const_cast<std::uint8_t*>(event.record));
}

inline bool is_bundle_of_calls(const Event& event) {
    return event.event_class->role == Role::bundle && bundle_of(event).has_calls;
}

/// From the first time to the second, both included.
using Interval = std::pair<Time, Time>;

/// What the reader knows of names, from the events that it has had so far.
class Namer {
public:
    /// Gives the event its thread and the thread's name. False if it cannot tell them at once.
    virtual bool find_thread(Event& event) = 0;
    /// The stored values of an instrumented function in the event's thread. Those of one function are always
    /// the same, and last as long as the reader.
    virtual const Value* name_function(const Event& event, std::uint64_t address) = 0;
    /// Never 0. It changes whenever `name_function` may.
    virtual std::uint64_t generation() const = 0;

protected:
    ~Namer() = default;
};

/// What a reader needs of the events. Streams use that to bundle them or leave them out before the merge.
struct Demand {
    enum Rows : std::uint8_t {
        /// None. The events that the filter chooses come in order, within the spans around them.
        listing,
        /// Spans. Of the other events, only counts and each thread's latest mark are sure to come.
        sums,
        /// Spans, and the instants that the filter chooses. No row has the time of its thread's event before.
        items,
        /// The same, in any times. Their fields can be read.
        fields,
        /// Every event, for a filter that chooses all. Those that come singly are within the spans around
        /// them.
        lines,
    };

    Rows rows = listing;
    /// Cleared if the reader can take no bundles.
    bool takes_bundles = true;
    /// Set if it needs no times of decoded calls, but only their instructions.
    bool sums_calls = false;
    /// It outlives the reading.

    const Filter* filter = nullptr;
    /// So does this. The stream's events will get the number `source`.
    Namer* namer = nullptr;
    std::uint16_t source = 0;

    /// The events in these intervals come singly, and no bundle reaches across one.
    std::vector<Interval> apart;
    /// Has streams note what comes singly, so that the next reading can seek.
    bool is_read_again = false;
    /// For that next reading, which has the same `rows` and `filter`: only these intervals need rows, and
    /// only they may have more that is `apart`.
    std::vector<Interval> sought;

    Interval range{no_time, end_of_time};
    /// The streams that make bundles number themselves with this, in the order of the merge.
    std::uint16_t* stream_count = nullptr;
    /// Without this, there are no bundles. A source sets it to a copy whose `apart` has all that bears on its
    /// spans, in order and without overlaps.
    std::shared_ptr<const Demand> for_bundles;
};

}  // namespace braid::timeline
