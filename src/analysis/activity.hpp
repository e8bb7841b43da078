#pragma once

#include <span>

#include "timeline/event.hpp"

/// What the events of any tracer say that threads did. An Analyser works it out, and tells a Sink.
namespace braid::analysis {

using timeline::Event;
using timeline::no_id;
using timeline::Time;

/// Each text has one Name. Names and threads never move, and last as long as their Analyser.
struct Name {
    /// As the trace has it: not escaped, and perhaps not UTF-8.
    std::string text;
    /// Dense, from 0.
    std::uint32_t index = 0;
};

/// An ID that the kernel uses again makes a new Thread. Two stand for more than a thread, and have no states:
/// `tid == no_id` has the events whose thread is unknown, and `tid == 0` those of every idle CPU.
struct Thread {
    /// Dense, from 0.
    std::uint32_t index = 0;
    /// How often Analyser::finish had been called when it appeared.
    std::uint32_t machine = 0;
    std::int32_t pid = no_id;
    std::int32_t tid = no_id;
    /// Empty if unknown. A process has the name of its thread with `tid == pid`.
    std::string name;
};

struct Span {
    enum class Kind : std::uint8_t {
        scope,     ///< Scopes and functions nest, in one stack for each thread.
        function,  ///< Instrumented.
        /// From instruction trace, in a second stack: a scope begins inside a call to the tracer.
        decoded_call,
        /// Outside both stacks, since the kernel's clock and the program's can differ by a little. A thread
        /// is in one at a time. Its name may become more exact by its end.
        system_call,
        async,  ///< May end on another thread, and overlap any other.
    };

    /// How a decoded call got its times.
    enum class Timing : std::uint8_t { exact, interpolated, unaligned };

    /// `sell`, `main`, `futex`
    const Name* name = nullptr;
    Time begin = 0;
    /// Never before `begin`.
    Time end = 0;
    /// The time inside the spans directly below it.
    Time children = 0;
    /// Of an async span.
    std::uint64_t id = 0;
    /// Of an async span that has finished.
    const Thread* ended_by = nullptr;
    /// Of a decoded call, at its end: those executed inside it, and inside the calls that it made.
    std::uint64_t instructions = 0;
    std::uint64_t instructions_of_children = 0;
    /// The sink's own: what it stores at the beginning is there at the end.
    std::uint64_t tag = 0;
    /// How many spans of its stack enclose it; 0 for the kinds without one.
    std::uint32_t depth = 0;
    Kind kind = Kind::scope;
    /// Its true end is not in the trace, so `end` is where it was given up: at a loss, or the end of the span
    /// around it, of its thread or of the trace.
    bool unfinished = false;
    /// A decoded call that began or ended where there is no trace.
    bool partial = false;
    /// The worse of its two ends.
    Timing timing = Timing::exact;

    Time duration() const { return end - begin; }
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
};

struct Sample {
    /// The sampled function, then its callers; never empty. Code without a symbol is named `[FILE]`.
    std::span<const Name* const> stack;
    std::uint64_t period = 1;
};

/// References to events, spans, intervals and samples last for the call. Events without a time reach only
/// `loss`. Bookkeeping and context switches reach nothing directly; any other event reaches one function.
class Sink {
public:
    Sink() = default;
    Sink(const Sink&) = delete;
    Sink& operator=(const Sink&) = delete;
    virtual ~Sink() = default;

    /// Before anything else about a thread, and again when its name or its process becomes known or changes.
    virtual void describe(const Thread& /*thread*/) {}

    virtual void span_begin(const Thread& /*thread*/, Span& /*span*/, const Event& /*event*/) {}
    /// Once for each beginning, inner spans first, with the thread that began it. `event` is null if the span
    /// is unfinished.
    virtual void span_end(const Thread& /*thread*/, const Span& /*span*/, const Event* /*event*/) {}

    /// The trace has only now said what a system call that was known by its number is called.
    virtual void name_call(const Name& /*numbered*/, const Name& /*named*/) {}

    /// When the interval is over.
    virtual void state(const Thread& /*thread*/, const StateInterval& /*interval*/) {}

    /// A counter belongs to the thread's process. The machine's own, such as `CPU 2 frequency`, come with the
    /// unknown thread.
    virtual void counter(const Thread& /*thread*/, const Name& /*name*/, double /*value*/,
                         const Event& /*event*/) {}
    virtual void sample(const Thread& /*thread*/, const Sample& /*sample*/, const Event& /*event*/) {}
    /// Every other event, including a wake-up, `braid:gap` and an end whose beginning is missing. `name` is
    /// its class's.
    virtual void instant(const Thread& /*thread*/, const Name& /*name*/, const Event& /*event*/) {}
    /// `braid:lost`; see timeline::LossCount.
    virtual void loss(const Thread& /*thread*/, const Event& /*event*/) {}
};

}  // namespace braid::analysis
