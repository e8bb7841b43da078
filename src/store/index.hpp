#pragma once

#include <deque>
#include <map>

#include "analysis/activity.hpp"
#include "store/lane.hpp"
#include "timeline/summary.hpp"

namespace braid::store {

/// An event is found again by its time and its rank: how many events with that time come before it.
enum class TrackKind : std::uint8_t {
    state,     ///< The flags are an analysis::State. `first` is the CPU and `second` the waker, each plus 1.
    spans,     ///< A lane for each depth. `first` and `second` are the ranks of the two ends.
    decoded,   ///< Calls from instruction trace, likewise.
    system,    ///< System calls, likewise.
    async,     ///< Likewise, in as many lanes as keep them apart.
    schedule,  ///< What ran on a CPU. The label's name is the index of a thread.
    events,    ///< From here on, `first` is the rank.
    samples,   ///< `second` is the innermost frame.
    loss,      ///< `second` is the count, or 0 if unknown.
    counter,
};
inline constexpr std::array<std::string_view, 10> track_kind_names{
    "state", "spans", "decoded", "system", "async", "schedule", "events", "samples", "loss", "counter"};

/// Statistics recurse once for each level.
inline constexpr std::uint32_t deepest_call = 4096;

/// The flags of a span's label.
enum SpanFlag : unsigned { unfinished = 1, interpolated = 2, unaligned = 4, partial = 8 };

struct Track {
    TrackKind kind = TrackKind::events;
    /// An index into Index::threads. A counter or an async span belongs to that thread's process.
    std::int32_t thread = timeline::no_id;
    std::int32_t cpu = timeline::no_id;
    /// Of a counter.
    std::uint32_t name = 0;
    /// An index into Index::hosts.
    std::uint32_t machine = 0;
    std::vector<Lane> lanes;

    bool has_names() const { return kind != TrackKind::schedule && kind != TrackKind::counter; }
};

/// A place in a tree of calls. The root is its own parent, and is number 0.
struct Frame {
    std::uint32_t parent = 0;
    std::uint32_t name = 0;
};

/// All that the page draws. Times are nanoseconds since `origin`, as in `braid print`.
struct Index {
    struct Name {
        std::string text;
        /// How many items have it.
        std::uint64_t uses = 0;
    };

    struct Thread : analysis::Thread {
        /// On any CPU.
        std::uint64_t turns = 0;
    };

    Segments segments;
    std::deque<Track> tracks;
    std::vector<Name> names;
    std::vector<Thread> threads;
    /// The name of each machine. IDs and ranks mean something only within one.
    std::vector<std::string> hosts;
    /// By class index. Unknown for loss, whose class all machines share, and for classes without events.
    std::vector<std::optional<std::uint32_t>> machines_of_classes;
    /// By machine and CPU.
    std::map<std::pair<std::uint32_t, std::int32_t>, const Track*> schedules;
    /// Of samples.
    std::vector<Frame> frames{Frame()};
    /// Grows when a lane or a thread is added, when a thread is renamed, and at the end.
    std::uint64_t layout_version = 0;

    Time origin = timeline::no_time;
    Time begin = 0;
    Time end = 0;
    /// As `braid info` counts them.
    std::uint64_t events = 0;
    std::uint64_t untimed_events = 0;
    timeline::LossCount lost;
    /// In instruction trace.
    std::uint64_t breaks = 0;
    /// Calls that are left out, as they lie under `deepest_call` others.
    std::uint64_t too_deep = 0;
    /// How many events fall in each 2^`density_shift` nanoseconds.
    std::array<std::uint64_t, 2048> density{};
    /// And how many losses.
    std::array<std::uint64_t, 2048> loss_density{};
    unsigned density_shift = 0;
};

}  // namespace braid::store
