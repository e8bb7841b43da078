#include "formats/ctf/bundle_builder.hpp"

#include <utility>

namespace braid::ctf {

using timeline::Bundle;
using Use = BundleRules::Use;

BundleBuilder::BundleBuilder() {
    for (std::size_t depth = 0; depth < open_.size(); ++depth) {
        open_[depth].depth = static_cast<std::uint16_t>(depth);
    }
    open_.front().row = &outside_;
}

void BundleBuilder::start(const BundleRules::Table& rules, bool is_listing,
                          const std::shared_ptr<Bundled>& result, std::size_t most_rows) {
    rules_ = &rules;
    is_listing_ = is_listing;
    result_ = result.get();
    owner_ = result;
    data_ = result->rest.data;
    first_bundle_ = single_bytes_ = 0;

    Bundled::Rows& rows = is_listing ? own_rows_ : result->rows;
    if (rows.capacity < most_rows) rows = {std::make_unique_for_overwrite<Row[]>(most_rows), most_rows};
    rows_ = first_row_ = next_row = rows.rows.get();
    top = open_.data();
    class_keys_.resize(std::max(class_keys_.size(), 2 * rules.rules.size()), no_key);
    counts_.resize(std::max(counts_.size(), rules.rules.size()));
}

std::uint16_t BundleBuilder::add_key(std::uint16_t& slot, const Rule& rule, Place place, bool is_chosen) {
    if (is_full()) return no_key;
    slot = static_cast<std::uint16_t>(keys_.size());
    used_slots_.push_back(&slot);
    distances_[slot] = 0;
    key_rules_[slot] = &rule;

    const bool is_end = rule.use == Use::scope_end || rule.use == Use::function_end;

    keys_.push_back(
        {.kind = rule.use == Use::function_begin ? timeline::SpanKind::function : timeline::SpanKind::scope,
         .is_instant = is_end || rule.use == Use::instant,
         .is_end = is_end,
         .is_chosen = is_chosen});
    key_events_.push_back({.event_class = rule.event_class,
                           .record = data_ + place.begin + BundleRules::header_size,
                           .pid = result_->rest.pid,
                           .tid = result_->rest.tid});
    return slot;
}

void BundleBuilder::add_single(Place place, bool is_mark) {
    if (is_mark && ends_with_mark_) {
        ++counts_[rule_at(singles_.back().begin).number];
        single_bytes_ -= singles_.back().end - singles_.back().begin;
        singles_.pop_back();
    }
    singles_.push_back(place);
    single_bytes_ += place.end - place.begin;

    ends_with_mark_ = is_mark;
}

void BundleBuilder::add_in_place(Place place) {
    flush();
    add_part(place);
    single_bytes_ += place.end - place.begin;
}

/// The spans that are still open begin singly after all, and the rows between them become bundles.
void BundleBuilder::flush() {
    for (const Open& begun : open_up_to(top)) {
        const Place place{begun.row->record - BundleRules::header_size, begun.end};
        add_bundles(first_row_, begun.row, begun.row->depth);
        add_singles_before(place.begin);
        add_part(place);
        single_bytes_ += place.end - place.begin;
        --counts_[rule_at(place.begin).number];
        first_row_ = begun.row + 1;
    }
    add_bundles(first_row_, next_row, top->depth);
    add_singles_before(UINT32_MAX);
    first_row_ = next_row;
    top = open_.data();
    next_single_ = 0;
    singles_.clear();
    ends_with_mark_ = false;
}

void BundleBuilder::end_stretch(timeline::Time latest) {
    flush();
    Bundled::Stretch stretch;
    for (std::size_t number = 0; number < rules_->rules.size(); ++number) {
        if (counts_[number] != 0)
            stretch.counts.push_back({rules_->rules[number].event_class, std::exchange(counts_[number], 0)});
    }
    if (first_bundle_ < result_->bundles.size()) {
        stretch.keys = keys_;
        stretch.key_events = key_events_;
        result_->bundles[first_bundle_].new_keys = stretch.key_events;
    }
    for (; first_bundle_ < result_->bundles.size(); ++first_bundle_) {
        result_->bundles[first_bundle_].keys = stretch.keys;
        result_->bundles[first_bundle_].key_events = stretch.key_events.data();
    }
    for (std::uint16_t* slot : used_slots_) {
        *slot = no_key;
    }
    used_slots_.clear();
    keys_.clear();
    key_events_.clear();
    if (stretch.counts.empty()) return;
    add_bundle(latest).counts = stretch.counts;
    ++first_bundle_;
    result_->stretches.push_back(std::move(stretch));
}

[[gnu::always_inline]] inline timeline::Frame BundleBuilder::frame_of(const Row& row) const {
    const Rule& rule = rule_at(row.record - BundleRules::header_size);
    if (!rule.is_plain) return frames_[&row - rows_];
    const PlainFields fields{rule, data_ + row.record};
    return rule.use == Use::scope_begin ? fields.scope_frame() : fields.function_frame();
}

/// A quick test for the usual case, a loop.
[[gnu::always_inline]] inline bool BundleBuilder::has_same_frame(const Row& row, const Row& other) const {
    const Rule& rule = *key_rules_[row.key];
    const auto differs = [&](const BundleRules::Word& word) {
        return word(data_ + row.record) ^ word(data_ + other.record);
    };
    return row.key == other.key && rule.is_plain &&
           (differs(rule.frame) | differs(rule.place) | differs(rule.caller)) == 0;
}

/// An outermost span's frame may show that a span around it is gone. So each new frame begins a bundle, where
/// the analysis can see it. To take a known frame for a new one does no harm.
void BundleBuilder::add_bundles(Row* first, Row* last, std::uint16_t depth) {
    const std::uint64_t context = ++context_;
    const Bundle::Key* const keys = keys_.data();
    const Row* start = nullptr;
    const Row* last_span = nullptr;
    std::uint64_t covered = 0;
    const auto finish = [&](const Row* end) {
        Bundle& bundle = add_bundle(since_.start + (is_listing_ ? since_(start->begin) : start->begin));
        if (!is_listing_) bundle.rows = {start, end};
        bundle.depth = depth;
        if (!last_span) return;
        bundle.has_spans = true;
        bundle.first_key = start->key;
        bundle.first_frame = frame_of(*start);
        if (is_listing_) return;
        bundle.covered = static_cast<timeline::Time>(covered);
        bundle.end = since_.start + last_span->begin + last_span->duration;
    };
    for (const Row* row = first; row != last; ++row) {
        if (row->depth != depth) continue;
        const bool is_span = !keys[row->key].is_instant;
        bool is_new = !start;
        if (is_span && !(last_span && has_same_frame(*row, *last_span))) {
            const timeline::Frame frame = frame_of(*row);
            const std::uint64_t hash =
                (frame.address * 0x9E3779B97F4A7C15 + (std::uint64_t{frame.caller} << 32 | frame.slot) +
                 (std::uint64_t{row->key} << 20)) *
                0xD6E8FEB86659FD93;
            is_new |= std::exchange(known_frames_[hash >> 55], hash + context) != hash + context;
        }
        if (is_new) [[unlikely]] {
            if (start) finish(row);
            add_singles_before(row->record);
            start = row;
            covered = 0;
        }
        if (!is_span) continue;
        last_span = row;

        covered += row->duration;
    }
    if (start) finish(last);
}

Bundle& BundleBuilder::add_bundle(timeline::Time time) {
    Bundle& bundle = result_->bundles.emplace_back();
    bundle.data = data_;
    bundle.base = since_.start;
    bundle.owner = owner_;
    result_->parts.push_back({.bundle = &bundle, .time = time});
    return bundle;
}

void BundleBuilder::add_singles_before(std::uint32_t offset) {
    for (; next_single_ < singles_.size() && singles_[next_single_].begin < offset; ++next_single_) {
        add_part(singles_[next_single_]);
    }
}

void BundleBuilder::add_part(Place place) {
    std::vector<Bundled::Part>& parts = result_->parts;
    if (parts.empty() || parts.back().bundle || parts.back().end != place.begin)
        parts.push_back({place.begin});
    parts.back().end = place.end;
}

}  // namespace braid::ctf
