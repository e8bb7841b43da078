#pragma once

#include <limits>

#include "timeline/value.hpp"

namespace braid::timeline {

/// Nanoseconds.
using Time = std::int64_t;

/// The time of an event that has none. It sorts first.
inline constexpr Time no_time = std::numeric_limits<Time>::min();
inline constexpr Time end_of_time = std::numeric_limits<Time>::max();

/// An unknown process, thread or CPU.
inline constexpr std::int32_t no_id = -1;

struct EventClass;
struct Meaning;
struct Process;
struct Thread;

/// How an event is shown. What it says is its class's Meaning.
enum class Role : std::uint8_t {
    event,
    /// A perf sample, whose fields are whatever the recorder asked for.
    sample,
    /// Stands for a Gap inside a stream, and is never shown.
    gap,
    /// Stands for a Bundle, and comes only to a reader that has made a Demand.
    bundle,

    /// Clock samples, mappings, thread names: the text form shows these only when asked.
    bookkeeping,
    /// `braid:lost`. Its first field is the count, absent when the writer did not keep one.
    lost,
    span_begin,  ///< Spans and functions nest within a thread.
    span_end,
    function_begin,
    function_end,
    async_begin,  ///< Paired by name and first field, across threads.
    async_end,
    /// `braid:switch`. Its field `direction` is "in" or "out", and `preempted` may say why it went out.
    cpu_switch,
    counter,
    mark,
};

/// Where the events of a class have addresses of code, whose names process::Tracker fills in.
struct Unnamed {
    /// For an instrumented function: the class that its events get, whose stored values are a
    /// process::CodeValues.
    const EventClass* named_class = nullptr;
    /// For a sample: the first of its stored process::SampleValues.
    std::optional<std::uint32_t> sample;
    /// The stored array of frames; see process::frame_type.
    std::optional<std::uint32_t> callchain;

    explicit operator bool() const { return named_class || sample || callchain; }
};

struct EventClass {
    /// Several classes may share a name. Names of derived and bookkeeping events start with `braid:`.
    std::string name;
    /// A structure.
    const Type* type = nullptr;
    Role role = Role::event;
    /// Its name starts with `braid:`.
    bool is_derived = false;
    /// Its producer promises only to append fields.
    bool stable = false;
    /// As a sample, it is of a tracepoint.
    bool is_tracepoint = false;
    /// The tracker has more to do for its events than to find their thread.
    bool concerns_tracker = false;
    /// Its events may be the rows of a Bundle.
    bool may_be_bundled = false;
    std::optional<std::int64_t> log_level;
    /// Dense within a Catalog, so that consumers can keep a plan per class in a vector.
    std::uint32_t index = 0;
    /// Never null.
    const Meaning* meaning = nullptr;
    Unnamed unnamed;
    /// The inode of the namespace in which an event's IDs count, if that is not the same for its whole
    /// source.
    const Field* pid_namespace = nullptr;
    /// Other events whose samples these stand for too, so that their names choose them.
    std::vector<std::string> also_samples;

    /// Its events stand for something else, and no command shows or lists it.
    bool stands_in() const { return role == Role::gap || role == Role::bundle; }
    const std::vector<Field>& fields() const { return type->fields; }

    /// `span:NAME` for either end of a span; any other name as it is.
    std::string_view name_without_end() const {
        const bool is_end = role >= Role::span_begin && role <= Role::async_end;
        return std::string_view(name).substr(0, is_end ? name.rfind(':') : name.size());
    }
};

/// A view, valid until its source is next asked for events.
struct Event {
    Time time = no_time;
    const EventClass* event_class = nullptr;
    /// The payload as written. The source has checked that it holds every field placed in it.
    const std::uint8_t* record = nullptr;
    const Value* stored = nullptr;
    /// From Catalog::intern. A format sets it if the record has it, and the tracker fills in the rest.
    const std::string* thread_name = nullptr;
    /// Set by process::Tracker, and then never null.
    const Thread* thread = nullptr;
    /// Set by the tracker for a meaning::Switch or a meaning::WakeUp.
    const Thread* other_thread = nullptr;
    std::uint32_t record_size = 0;
    /// These are for showing, and never a key. The tracker fills in those that the record lacks.
    std::int32_t pid = no_id;
    std::int32_t tid = no_id;
    std::int32_t cpu = no_id;
    /// Which of the timeline's sources it is from.
    std::uint16_t source = 0;
    /// Of events with one time, those of the lower stream come first. Only the streams that make bundles have
    /// numbers, which let a reader put their rows back in order.
    std::uint16_t stream = UINT16_MAX;

    /// Tells apart the PID namespaces in which IDs count, if they are not all the source's own, which is 0.
    std::uint16_t pid_namespace = 0;
    /// It is the first of a packet that belongs to its thread, so earlier packets may be missing before it.
    bool starts_packet = false;

    [[gnu::always_inline]] Value operator[](const Field& field) const {
        return Value::read(field, record, stored);
    }
    Value fields() const { return Value::structure(event_class->type, record, stored); }
};

}  // namespace braid::timeline
