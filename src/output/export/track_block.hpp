#pragma once

#include <memory_resource>

#include "output/export/track_writer.hpp"

namespace braid::output {

/// Holds what is meant for a TrackWriter until a job formats it; see Blocks.
class TrackBlock {
public:
    TrackBlock(std::unique_ptr<TrackWriter> writer, const TextBuffer::Sink& sink)
        : writer_(std::move(writer)), sink_(sink) {}

    /// Tracks and names must outlive it. Texts are copied.
    void declare(const Track& track) { items_.push_back({Item::Kind::track, &track}); }
    void declare(const analysis::Name& name) {
        items_.push_back({Item::Kind::name, nullptr, {.known_name = &name}});
    }
    void add(const Track& track, const TrackEvent& event);
    /// Those that were chosen.
    void add(const Track& track, const analysis::Rows& rows);

    std::size_t size() const { return items_.size() * sizeof(Item) + more_size_; }
    void format();
    void write();

private:
    struct Item {
        enum class Kind : std::uint8_t { track, name, event, event_with_fields, rows };

        Kind kind = Kind::track;
        const Track* track = nullptr;
        TrackEvent event;
    };

    struct HeldRows {
        timeline::Bundle bundle;
        std::shared_ptr<const void> owner;
        /// Where the names of its keys start in `names_`.
        std::size_t first_name = 0;
    };

    std::string_view copy(std::string_view text);
    void format(const Track& track, const HeldRows& rows);

    std::unique_ptr<TrackWriter> writer_;
    const TextBuffer::Sink& sink_;
    std::vector<Item> items_;
    /// Each of these is in the order of the items.
    std::vector<timeline::Event> events_;
    std::vector<TrackEvent::Detail> details_;
    std::vector<HeldRows> rows_;
    std::vector<const analysis::Name*> names_;
    std::pmr::monotonic_buffer_resource texts_;
    std::size_t more_size_ = 0;
};

}  // namespace braid::output
