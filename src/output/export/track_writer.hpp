#pragma once

#include "analysis/activity.hpp"
#include "text/buffer.hpp"

/// What the formats of timeline viewers have in common: tracks that hold slices, instants and counters.
namespace braid::output {

struct Track {
    enum class Kind : std::uint8_t {
        process,
        thread,
        machine,  ///< Holds what belongs to no process.
        lane,     ///< Any other track of slices and instants.
        async,    ///< One of several with the same name, as many as overlap.
        counter,
    };

    Kind kind = Kind::lane;
    /// Dense, from 1.
    std::uint32_t id = 0;
    const Track* parent = nullptr;
    std::string name;
    /// Unique among all machines and lives, and inherited from the parent.
    std::int32_t pid = timeline::no_id;
    std::int32_t tid = timeline::no_id;
};

struct TrackEvent {
    enum class Kind : std::uint8_t { begin, end, instant, counter };
    using Detail = std::pair<std::string_view, timeline::Value>;

    Kind kind = Kind::instant;
    timeline::Time time = 0;
    std::string_view name;
    /// Where it is set, it has the same text as `name`, and recurs.
    const analysis::Name* known_name = nullptr;
    /// The arguments are this event's fields, and the details.
    const timeline::Event* event = nullptr;
    std::span<const Detail> details;
    double value = 0;
};

/// Formats some of an export. Several work at once, so what one writes must not depend on what it wrote
/// before.
class TrackWriter {
public:
    TrackWriter() : out_(buffer_.begin()) {}
    TrackWriter(const TrackWriter&) = delete;
    TrackWriter& operator=(const TrackWriter&) = delete;
    virtual ~TrackWriter() = default;

    /// After its parent, and before its events.
    virtual void declare(const Track& track) = 0;
    /// Before the first event whose `known_name` it is.
    virtual void declare(const analysis::Name& /*name*/) {}
    /// The slices of one track come in order, and nest. An instant may come later than its time.
    virtual void write(const Track& track, const TrackEvent& event) = 0;

    /// All since the last call. It lasts until more is written.
    std::string_view take() { return {buffer_.begin(), std::exchange(out_, buffer_.begin())}; }

protected:
    TextBuffer buffer_;
    char* out_;
};

}  // namespace braid::output
