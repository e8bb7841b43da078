#pragma once

#include "timeline/batch.hpp"
#include "timeline/stream.hpp"

namespace braid::timeline {

/// An interval in which a source lacks events. Nothing is measured across one. It may be a single moment,
/// where only its place among the events is known.
///
/// A format puts it into its stream, as an event whose role is `gap`. process::Tracker takes that event out
/// again and reports a Change, so gaps are never counted or printed as events.
struct Gap {
    enum class Cause : std::uint8_t {
        dropped,
        damaged,
        trimmed,
        switched_off,
        /// The source, or one run of a program in it, ends at `begin`.
        outside,
    };

    /// What the missing events may have been.
    enum Hides : std::uint8_t {
        /// The ends of scopes and of instrumented functions.
        scopes = 1,
        async_spans = 2,
        /// Context switches, wake-ups and system calls.
        kernel = 4,
        program = scopes | async_spans,
        everything = program | kernel,
        /// As `scopes`, but each packet of a thread is whole: see Event::starts_packet.
        scopes_between_packets = 8,
    };

    Time begin = no_time;
    Time end = end_of_time;
    Cause cause = Cause::dropped;
    std::uint8_t hides = everything;
    /// Set if only this processor's events are missing.
    std::int32_t cpu = no_id;
    /// Set if only one thread's are. That may not have begun yet, so the tracker sets the handles only of
    /// a thread and a process that it knows.
    std::int32_t pid = no_id;
    std::int32_t tid = no_id;
    const Thread* thread = nullptr;
    const Process* process = nullptr;
    std::uint32_t source = 0;
    /// It only repeats what a `braid:lost` event or the end of the source's events says.
    bool is_implied = false;
};

/// For a stream of one processor or thread, whose events say where a gap begins and ends.
class PendingGap {
public:
    /// Events are missing after the last one. Of several causes, the first is kept.
    void open(Gap::Cause cause) { cause_ = cause_.value_or(cause); }
    explicit operator bool() const { return cause_.has_value(); }

    /// Adds the gap, if one is open. The cause of `gap` is ignored.
    void close(Batch& batch, const Catalog& catalog, Gap gap);

private:
    std::optional<Gap::Cause> cause_;
};

/// Adds the event that stands for `gap`. Its time is `time`, or else the gap's beginning.
void add_gap(Batch& batch, const Catalog& catalog, const Gap& gap, std::optional<Time> time = {});

/// Gives `event` the stored values of the catalog's gap class.
void store_gap(const Gap& gap, Event& event, Arena& arena);

/// For an event whose role is `gap`.
Gap read_gap(const Event& event);

/// `stream` and, each at its beginning, the gaps that are known before it is read.
std::unique_ptr<Stream> with_gaps(std::unique_ptr<Stream> stream, std::vector<Gap> gaps,
                                  const Catalog& catalog);

/// `stream`, and then the gap from its last event that is not bookkeeping until the source `resumes`.
std::unique_ptr<Stream> with_end(std::unique_ptr<Stream> stream, const Catalog& catalog,
                                 Time resumes = end_of_time);

}  // namespace braid::timeline
