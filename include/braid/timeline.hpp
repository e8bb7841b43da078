#pragma once

#include <braid/version.h>
#include <braid/error.hpp>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Reads braid's recordings, CTF, perf.data and trace.dat, alone or merged. C++17 or later.
namespace braid {

/// One value, in this machine's form whatever the writer's byte order and word size. It lasts as long as its
/// event. Each `as_` function throws Error if the value is of another kind or does not fit.
class __attribute__((visibility("default"))) Value {
public:
    /// A later version may add kinds at the end.
    enum class Kind { absent, boolean, unsigned_integer, signed_integer, real, text, array, structure };

    /// An absent value.
    Value() noexcept;

    Kind kind() const noexcept;
    /// Whether there is a value at all.
    explicit operator bool() const noexcept { return kind() != Kind::absent; }

    bool as_boolean() const;
    std::uint64_t as_unsigned() const;
    std::int64_t as_signed() const;
    /// Integers are converted.
    double as_real() const;
    /// The bytes as written, which may not be UTF-8.
    std::string_view as_text() const;

    /// The name that an enumeration gives this integer, or an empty text.
    std::string_view label() const noexcept;
    /// The width of a number as it was written, or 0.
    unsigned bits() const noexcept;

    /// The number of elements or members; 0 for other kinds.
    std::size_t size() const noexcept;
    /// An element or a member; absent past the end.
    Value operator[](std::size_t index) const noexcept;
    /// A member; absent if there is none of that name.
    Value operator[](std::string_view name) const noexcept;
    /// Empty unless there is such a member.
    std::string_view member_name(std::size_t index) const noexcept;

private:
    friend struct TimelineAccess;
    std::uint64_t state_[4];
};

/// A field of the events of one name, looked up once. It lasts as long as its timeline.
class __attribute__((visibility("default"))) FieldHandle {
public:
    /// Whether the traces declare such a field.
    explicit operator bool() const noexcept;

private:
    friend struct TimelineAccess;
    void* state_ = nullptr;
};

/// An event's payload as it was written, in the writer's byte order.
struct RawRecord {
    const void* data;
    std::size_t size;
};

/// A view that lasts until its timeline next moves.
class __attribute__((visibility("default"))) Event {
public:
    /// A copy would dangle.
    Event(const Event&) = delete;
    Event& operator=(const Event&) = delete;

    /// Nanoseconds on the timeline's clock; nothing in a trace without one.
    std::optional<std::int64_t> time() const noexcept;
    /// It lasts as long as the timeline. Loss is an event too: `braid:lost`, with a field `count`.
    std::string_view name() const noexcept;

    std::optional<std::int32_t> pid() const noexcept;
    std::optional<std::int32_t> tid() const noexcept;
    std::optional<std::int32_t> cpu() const noexcept;
    /// Empty when not known.
    std::string_view thread_name() const noexcept;

    /// A structure of the payload's fields, then the context's.
    Value fields() const noexcept;
    /// Absent if this event has no such field.
    Value operator[](std::string_view name) const noexcept;
    /// Absent for an event of another name than the handle's.
    Value operator[](FieldHandle field) const;
    /// A kernel tracepoint's starts with its `common_` fields. An event that a reader derives may have none.
    RawRecord record() const noexcept;

private:
    friend struct TimelineAccess;
    Event() = default;
    const void* state_ = nullptr;
};

class __attribute__((visibility("default"))) TimelineOptions {
public:
    TimelineOptions();
    TimelineOptions(const TimelineOptions& other);
    TimelineOptions& operator=(const TimelineOptions& other);
    ~TimelineOptions();

    /// Where the traced machine's binaries are, for symbols.
    TimelineOptions& set_sysroot(std::string_view folder);
    /// Moves one of the traces by hand, after whatever alignment is known.
    TimelineOptions& add_offset(std::string_view trace, std::int64_t nanoseconds);

private:
    friend struct TimelineAccess;
    struct __attribute__((visibility("hidden"))) State;
    std::unique_ptr<State> state_;
};

/// Traces merged in order of time. Use each timeline from one thread at a time.
///
/// Files are mapped. If one shrinks, what it lost reads as zeros, and `next` and `seek` throw Error from then
/// on. For that, a handler of SIGBUS exists while any timeline does; it passes all other signals to the one
/// before it.
class __attribute__((visibility("default"))) Timeline {
public:
    /// Throws Error if a path cannot be read or is no trace. Damage only gives warnings.
    explicit Timeline(const std::vector<std::string>& paths, const TimelineOptions& options = {});
    static Timeline open(const std::string& path) { return Timeline(std::vector<std::string>(1, path)); }
    Timeline(Timeline&& other) noexcept;
    Timeline& operator=(Timeline&& other) noexcept;
    ~Timeline();

    /// Null at the end.
    const Event* next();
    /// Moves either way, so that `next` gives the first event at or after `time`.
    void seek(std::int64_t time);
    void rewind();

    FieldHandle field(std::string_view event_name, std::string_view field_name);
    /// Those that the traces declare, sorted.
    std::vector<std::string> event_names() const;

    /// Damage, with its file and offset, and doubts about alignment. More may come while reading.
    const std::vector<std::string>& warnings() const noexcept;
    /// Also true if a file has shrunk, so ask it after stopping early.
    bool found_damage() const noexcept;

    /// For `for (const Event& event : timeline)` and standard algorithms, which go on from the current place.
    class Iterator {
    public:
        using iterator_category = std::input_iterator_tag;
        using value_type = Event;
        using difference_type = std::ptrdiff_t;
        using pointer = const Event*;
        using reference = const Event&;

        Iterator() = default;
        const Event& operator*() const { return *event_; }
        const Event* operator->() const { return event_; }
        Iterator& operator++() { return *this = timeline_->begin(); }
        /// Returns nothing, since the event before is gone.
        void operator++(int) { ++*this; }
        bool operator==(const Iterator& other) const { return event_ == other.event_; }
        bool operator!=(const Iterator& other) const { return event_ != other.event_; }

    private:
        friend class Timeline;
        Iterator(Timeline* timeline, const Event* event) : timeline_(timeline), event_(event) {}
        Timeline* timeline_ = nullptr;
        const Event* event_ = nullptr;
    };
    Iterator begin() { return {this, next()}; }
    Iterator end() { return {this, nullptr}; }

private:
    friend struct TimelineAccess;
    struct __attribute__((visibility("hidden"))) State;
    std::unique_ptr<State> state_;
};

}  // namespace braid
