#pragma once

#include <deque>

#include "formats/ctf/bundle_rules.hpp"

namespace braid::ctf {

/// The events of one thread's packet, from some place to its end.
struct Slice {
    /// Where the packet starts, and the offsets in it of the first event and of the end of the last.
    const std::uint8_t* data = nullptr;
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    const StreamLayout* layout = nullptr;
    /// Before the first event.
    std::uint64_t clock = 0;
    /// An event after this is damaged.
    std::uint64_t latest_clock = 0;
    std::int32_t pid = timeline::no_id;
    std::int32_t tid = timeline::no_id;
    std::uint16_t pid_namespace = 0;
};

/// What `bundle` makes of the start of a slice.
struct Bundled {
    /// The events from one offset to the next, which their stream reads as usual, or else a bundle. One that
    /// is
    /// neither says that the parts after it hold only if `names` are right at that point.

    struct Part {
        std::uint32_t begin = 0;
        std::uint32_t end = 0;
        timeline::Bundle* bundle = nullptr;
        timeline::Time time = 0;
    };

    struct Rows {
        std::unique_ptr<timeline::Bundle::Row[]> rows;
        std::size_t capacity = 0;
    };

    /// What the bundles between two cuts share.
    struct Stretch {
        std::vector<timeline::Bundle::Key> keys;
        std::vector<timeline::Event> key_events;
        std::vector<timeline::Bundle::Count> counts;
    };

    /// At first all the events, and then those that are left.
    Slice rest;
    ExpectedNames names;
    /// The functions that are not among those, and so came singly.
    std::vector<std::uint64_t> unknown_functions;
    timeline::Interval times;

    /// The rest is better read singly.
    bool is_in_vain = false;
    /// In order.

    std::vector<Part> parts;
    std::deque<timeline::Bundle> bundles;
    std::vector<Stretch> stretches;
    Rows rows;

    /// Leaves the bundles without rows.
    Rows take_rows();
    /// About how many bytes it takes without them.
    std::size_t size() const;
};

/// Pairs the beginnings and ends in up to `most_bytes` of `result.rest`, and stops at anything unusual,
/// damage included. What does not pair in the plainest way is left to come singly, for analysis::Spans to
/// judge. It needs nothing from the rest of the timeline, so any packets can be bundled at once.
void bundle(const TraceLayout& trace, const BundleRules& rules, std::uint32_t most_bytes,
            const std::shared_ptr<Bundled>& result);

}  // namespace braid::ctf
