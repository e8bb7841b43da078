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

enum class Role : std::uint8_t {
    event,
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

struct EventClass {
    /// Several classes may share a name. Names of derived and bookkeeping events start with `braid:`.
    std::string name;
    /// A structure.
    const Type* type = nullptr;
    Role role = Role::event;
    /// Its producer promises only to append fields.
    bool stable = false;
    /// A perf sample, whose fields are whatever the recorder asked for.
    bool sampled = false;
    std::optional<std::int64_t> log_level;
    /// Dense within a Catalog, so that consumers can keep a plan per class in a vector.
    std::uint32_t index = 0;

    const std::vector<Field>& fields() const { return type->fields; }
    bool is_derived() const { return name.starts_with("braid:"); }
};

/// A view, valid until its source is next asked for events.
struct Event {
    Time time = no_time;
    const EventClass* event_class = nullptr;
    /// The payload as written. The source has checked that it holds every field placed in it.
    const std::uint8_t* record = nullptr;
    const Value* stored = nullptr;
    /// From Catalog::intern, if the source knows it. Later events of the same thread inherit it, whichever
    /// source they come from.
    const std::string* thread_name = nullptr;
    std::uint32_t record_size = 0;
    std::int32_t pid = no_id;
    std::int32_t tid = no_id;
    std::int32_t cpu = no_id;

    [[gnu::always_inline]] Value operator[](const Field& field) const {
        return Value::read(field, record, stored);
    }
    Value fields() const { return Value::structure(event_class->type, record, stored); }
};

}  // namespace braid::timeline
