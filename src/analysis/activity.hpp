#pragma once

#include <span>

/// What the events of any tracer say that threads did. An Analyser works it out, and tells a Sink.
#include "analysis/names.hpp"
#include "timeline/bundle.hpp"
#include "timeline/thread.hpp"

namespace braid::analysis {

using timeline::Event;
using timeline::no_id;
using timeline::Thread;
using timeline::Time;

struct Span {
    using Kind = timeline::SpanKind;

    /// How a decoded call got its times.
    enum class Timing : std::uint8_t { exact, interpolated, unaligned };

    /// `sell`, `main`, `futex`
    const Name* name = nullptr;
    Time begin = 0;
    /// Never before `begin`.
    Time end = 0;
    /// The time inside the spans directly below it.
    Time children = 0;
    /// What its end repeats: the ID of an async span, the address of a function, or the depth of a decoded
    /// call.
    std::uint64_t id = 0;
    /// Of an async span that has finished.
    const Thread* ended_by = nullptr;
    /// Of a decoded call, at its end: those executed inside it and the calls that it made.
    std::uint64_t instructions = 0;
    /// The sink's own: what it stores at the beginning is there at the end.
    std::uint64_t tag = 0;
    timeline::Frame frame;
    /// How many spans of its stack enclose it; 0 for the kinds without one.
    std::uint32_t depth = 0;
    std::uint32_t source = 0;
    Kind kind = Kind::scope;
    /// The filter chose its beginning.
    bool is_chosen = true;
    /// Its true end is not known, so it counts in no figure. `end` is where it was given up: at a gap, or the
    /// end of the span around it, of its thread or of the trace.
    bool unfinished = false;
    /// It comes to Sink::span_late_end.
    bool was_suspended = false;
    /// A decoded call that began or ended where there is no trace.
    bool partial = false;
    /// Of a decoded call: see meaning::DecodedCall::earlier_instructions, which `instructions` then begins
    /// as.
    bool has_earlier_instructions = false;
    /// The worse of its two ends.
    Timing timing = Timing::exact;

    Time duration() const { return end - begin; }
    bool nests() const { return kind <= Kind::decoded_call; }
};

enum class State : std::uint8_t {
    running,
    runnable,  ///< Preempted or woken, and waiting for a CPU.
    blocked,   ///< Asleep until a wake-up that the trace has.
    off_cpu,   ///< Asleep and then runnable, but the trace lacks the wake-up that divides the two.
};

/// Those of one thread come in order and never overlap, nor do the running ones of one CPU. A gap between
/// a thread's is time that the trace does not account for.
struct StateInterval {
    Time begin = 0;
    Time end = 0;
    /// Blocked or off CPU: the system call that it slept in, if known.
    const Name* system_call = nullptr;
    /// Blocked: the thread that ended it. Null for an interrupt, or if unknown.
    const Thread* waker = nullptr;
    /// Running: where, if known. These intervals are the schedule of that CPU.
    std::int32_t cpu = no_id;
    State state = State::running;
    /// Runnable: it began with a wake-up and ended on a CPU, so its length is a wake-up latency.
    bool woken = false;
    /// The filter chose the event that ended it.
    bool is_chosen = true;
    /// The end of its thread or of its source ended it instead.
    bool is_last = false;
    /// Blocked or off CPU: its number in Names::wait_stacks.
    std::uint32_t stack = 0;
};

struct Reading {
    const Name* counter = nullptr;
    double value = 0;
    /// It is the machine's, such as `CPU 2 frequency`, rather than the process's.
    bool is_machines = false;
};

struct Sample {
    /// Each sampled event has a profile of its own.
    const Name* event = nullptr;
    /// The sampled function, then its callers; never empty.
    std::span<const Name* const> stack;
    std::uint64_t period = 1;
    /// Its profile comes after those of other events.
    bool is_tracepoint = false;
};

/// The spans of a timeline::Bundle, which all finished, and its instants.
struct Rows {
    using Row = timeline::Bundle::Row;

    const timeline::Bundle& bundle;
    const Names& names;
    /// How many spans enclose them.
    std::uint32_t depth = 0;
    std::uint32_t source = 0;

    const timeline::Bundle::Key& key_of(const Row& row) const { return bundle.keys[row.key]; }
    const Name& name_of(const Row& row) const { return names[key_of(row).name]; }
    std::uint32_t depth_of(const Row& row) const { return depth + row.depth - bundle.depth; }

    /// It has no `id` and no `frame`.
    Span span_of(const Row& row) const {
        return {.name = &name_of(row),
                .begin = bundle.begin_of(row),
                .end = bundle.begin_of(row) + row.duration,
                .children = row.children,
                .depth = depth_of(row),
                .source = source,
                .kind = key_of(row).kind,
                .is_chosen = key_of(row).is_chosen};
    }
};

/// References to events, spans, intervals and samples last for the call, and those to threads until `forget`.
/// Events without a time reach only `sample` and `loss`. Bookkeeping and context switches reach nothing
/// directly. Spans and states come whether or not the filter chose them, and other events only if it did.
class Sink {
public:
    Sink() = default;
    Sink(const Sink&) = delete;
    Sink& operator=(const Sink&) = delete;
    virtual ~Sink() = default;

    /// Before anything else about a thread, and again when its name or its process becomes known or changes.
    virtual void describe(const Thread& /*thread*/) {}

    /// Nothing more comes of it, but for the ends of async spans that it began. Its slot goes to another.
    virtual void forget(const Thread& /*thread*/) {}

    virtual void span_begin(const Thread& /*thread*/, Span& /*span*/, const Event& /*event*/) {}
    /// Once for each beginning, inner spans first, with the thread that began it. `event` is null if no end
    /// was found. One that was found beyond a gap leaves the span unfinished too.
    virtual void span_end(const Thread& /*thread*/, const Span& /*span*/, const Event* /*event*/) {}

    /// A scope or a function that was ended as unfinished had only been suspended, in a coroutine or a fiber.
    /// Here it is again, whole. Like an async span, it has no self time.
    virtual void span_late_end(const Thread& /*thread*/, const Span& /*span*/, const Event& /*event*/) {}

    /// These come to no other function. A sink gets them only if its reader has made a timeline::Demand.
    virtual void rows(const Thread& /*thread*/, const Rows& /*rows*/, const Event& /*event*/) {}

    /// The trace has only now said what a system call that was known by its number is called.
    virtual void name_call(const Name& /*numbered*/, const Name& /*named*/) {}

    /// When the interval is over.
    virtual void state(const Thread& /*thread*/, const StateInterval& /*interval*/) {}

    virtual void counter(const Thread& /*thread*/, const Reading& /*reading*/, const Event& /*event*/) {}
    virtual void sample(const Thread& /*thread*/, const Sample& /*sample*/, const Event& /*event*/) {}
    /// Every other event, including a wake-up, `braid:gap` and an end whose beginning is missing. `name` is
    /// its class's.
    virtual void instant(const Thread& /*thread*/, const Name& /*name*/, const Event& /*event*/) {}
    /// `braid:lost`; see timeline::LossCount.
    virtual void loss(const Thread& /*thread*/, const Event& /*event*/) {}
};

}  // namespace braid::analysis
