#include "output/export/track_block.hpp"

namespace braid::output {

std::string_view TrackBlock::copy(std::string_view text) {
    auto* place = static_cast<char*>(texts_.allocate(text.size() + 1, 1));
    more_size_ += text.size();
    return {place, text.copy(place, text.size())};
}

void TrackBlock::add(const Track& track, const TrackEvent& event) {
    Item& item = items_.emplace_back(
        Item{event.event ? Item::Kind::event_with_fields : Item::Kind::event, &track, event});
    if (!event.known_name) item.event.name = copy(event.name);
    if (event.event) {
        events_.push_back(*event.event);
        more_size_ += event.event->record_size;
    }
    for (const auto& [name, value] : event.details) {
        const bool is_text = value.kind() == timeline::Kind::text;
        details_.emplace_back(name, is_text ? timeline::Value::text(copy(value.as_text())) : value);
    }
}

void TrackBlock::add(const Track& track, const analysis::Rows& rows) {
    const timeline::Bundle& bundle = rows.bundle;
    const bool has_same_keys = !rows_.empty() && rows_.back().bundle.keys.data() == bundle.keys.data();
    rows_.push_back({bundle, bundle.owner.lock(), has_same_keys ? rows_.back().first_name : names_.size()});
    for (const timeline::Bundle::Key& key : bundle.keys.first(has_same_keys ? 0 : bundle.keys.size())) {
        names_.push_back(&rows.names[key.name]);
    }
    items_.push_back({Item::Kind::rows, &track});
    // The rows that it keeps from being used again may be far more than its own.
    constexpr std::size_t least_held = 4096;
    more_size_ += bundle.rows.size_bytes() + (has_same_keys ? 0 : least_held);
}

void TrackBlock::format(const Track& track, const HeldRows& rows) {
    using enum TrackEvent::Kind;
    const timeline::Bundle& bundle = rows.bundle;
    const analysis::Name* const* names = names_.data() + rows.first_name;
    std::vector<const timeline::Bundle::Row*> open;
    timeline::Event event;

    const auto end_down_to = [&](std::uint16_t depth) {
        for (; !open.empty() && open.back()->depth >= depth; open.pop_back()) {
            const timeline::Bundle::Row& row = *open.back();
            writer_->write(track, {end, bundle.begin_of(row) + row.duration, names[row.key]->text});
        }
    };
    for (const timeline::Bundle::Row& row : bundle.rows) {
        end_down_to(row.depth);
        const timeline::Bundle::Key key = bundle.keys[row.key];
        if (!key.is_chosen) continue;
        bundle.fill(event, row);

        writer_->write(track, {key.is_instant ? instant : begin, event.time, names[row.key]->text,
                               names[row.key], &event});
        if (!key.is_instant) open.push_back(&row);
    }
    end_down_to(0);
}

void TrackBlock::format() {
    const timeline::Event* event = events_.data();
    const TrackEvent::Detail* details = details_.data();
    const HeldRows* rows = rows_.data();
    for (Item& item : items_) {
        switch (item.kind) {
            case Item::Kind::track:
                writer_->declare(*item.track);
                break;
            case Item::Kind::name:
                writer_->declare(*item.event.known_name);
                break;
            case Item::Kind::rows:
                format(*item.track, *rows++);
                break;
            default:
                if (item.kind == Item::Kind::event_with_fields) item.event.event = event++;
                item.event.details = {details, item.event.details.size()};
                details += item.event.details.size();
                writer_->write(*item.track, item.event);
        }
    }
}

void TrackBlock::write() {
    if (const std::string_view text = writer_->take(); !text.empty()) sink_(text);
    items_.clear();
    events_.clear();
    details_.clear();
    rows_.clear();
    names_.clear();
    texts_.release();
    more_size_ = 0;
}

}  // namespace braid::output
