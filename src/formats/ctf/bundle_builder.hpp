#pragma once

#include <array>

#include "formats/ctf/bundler.hpp"

namespace braid::ctf {

/// Holds the rows and the open spans of a slice, and makes its parts from them. One serves a thread for all
/// its slices, and what it makes of one does not depend on the others.
class BundleBuilder {
public:
    using Row = timeline::Bundle::Row;
    using Rule = BundleRules::Rule;

    /// Where an event lies in its packet.
    struct Place {
        std::uint32_t begin;
        std::uint32_t end;
    };

    struct Open {
        timeline::Frame frame;
        std::uint64_t id = 0;
        Row* row = nullptr;
        /// Of its beginning, in the packet.
        std::uint32_t end = 0;
        /// How many are open, with it.
        std::uint16_t depth = 0;
        /// Below the outermost lies one of a kind that nothing matches.
        timeline::SpanKind kind = timeline::SpanKind::async;
    };

    static constexpr std::size_t deepest = 1024;
    static constexpr std::uint16_t no_key = UINT16_MAX;

    BundleBuilder();

    /// The rows of a listing are only the builder's own, and their times are ticks.
    void start(const BundleRules::Table& rules, bool is_listing, const std::shared_ptr<Bundled>& result,
               std::size_t most_rows);
    /// A stretch has its own keys, and its times count from its start.
    void begin_stretch(const CycleConverter::Since& since) { since_ = since; }
    /// `latest` is the time of its last event.
    void end_stretch(timeline::Time latest);

    /// The event comes singly, and so do the beginnings of the spans that are open.
    void add_in_place(Place place);
    /// It comes singly, and leaves them open. A mark takes the place of one just before it.
    void add_single(Place place, bool is_mark);

    /// What follows holds only if the names are as expected here.
    void add_check_of_names() { result_->parts.emplace_back(); }

    /// Each gives `no_key` if the stretch `is_full`.
    [[gnu::always_inline]] std::uint16_t class_key(const Rule& rule, Place place, bool is_chosen) {
        std::uint16_t& key = class_keys_[2U * rule.number + is_chosen];
        return key != no_key ? key : add_key(key, rule, place, is_chosen);
    }

    [[gnu::always_inline]] std::uint16_t function_key(const Rule& rule, Place place, std::uint64_t address,
                                                      bool is_chosen) {
        const std::uint32_t variant = 2U * rule.number + is_chosen;
        for (std::size_t hash = (address + variant) * 0x9E3779B97F4A7C15 >> 52;;
             hash = (hash + 1) % function_keys_.size()) {
            FunctionKey& known = function_keys_[hash];
            if (known.key == no_key) [[unlikely]] {
                known = {address, variant, no_key};
                return add_key(known.key, rule, place, is_chosen);
            }
            if (known.address == address && known.variant == variant) [[likely]] {
                return known.key;
            }
        }
    }

    /// Of the events so far that come singly.
    std::uint32_t single_bytes() const { return single_bytes_; }
    bool is_full() const { return keys_.size() == most_keys; }
    /// How far a function's frame was from the mark of its last end.
    std::uint32_t& distance(std::uint16_t key) { return distances_[key]; }
    /// By the rule's number: the events that do not come singly, and the beginnings that are open.
    std::uint32_t* counts() { return counts_.data(); }
    std::span<const Open> open_up_to(const Open* innermost) const {
        return {open_.data() + 1, innermost + 1};
    }

    /// For a beginning that is not plain.
    void note_frame(const Row* row, const timeline::Frame& frame) {
        const auto index = static_cast<std::size_t>(row - rows_);
        if (index >= frames_.size()) frames_.resize(2 * index + 1);
        frames_[index] = frame;
    }

    Open* top = nullptr;
    Row* next_row = nullptr;

private:
    struct FunctionKey {
        std::uint64_t address = 0;
        std::uint32_t variant = 0;
        std::uint16_t key = no_key;
    };

    static constexpr std::size_t most_keys = 2048;

    const Rule& rule_at(std::uint32_t offset) const {
        return *rules_->find(load<std::uint16_t>(data_ + offset));
    }
    timeline::Frame frame_of(const Row& row) const;
    bool has_same_frame(const Row& row, const Row& other) const;
    std::uint16_t add_key(std::uint16_t& slot, const Rule& rule, Place place, bool is_chosen);
    void flush();
    void add_bundles(Row* first, Row* last, std::uint16_t depth);
    timeline::Bundle& add_bundle(timeline::Time time);
    void add_singles_before(std::uint32_t offset);
    void add_part(Place place);

    const BundleRules::Table* rules_ = nullptr;
    bool is_listing_ = false;
    Bundled* result_ = nullptr;
    std::weak_ptr<const void> owner_;
    const std::uint8_t* data_ = nullptr;
    CycleConverter::Since since_;
    std::size_t first_bundle_ = 0;

    std::array<Open, deepest + 1> open_;
    Row outside_{};
    Row* rows_ = nullptr;
    /// From here on, the rows are in no bundle yet.
    Row* first_row_ = nullptr;
    Bundled::Rows own_rows_;
    /// By row.
    std::vector<timeline::Frame> frames_;
    /// Those that wait for their turn among the bundles.
    std::vector<Place> singles_;
    std::size_t next_single_ = 0;
    std::uint32_t single_bytes_ = 0;
    bool ends_with_mark_ = false;

    std::vector<timeline::Bundle::Key> keys_;
    std::vector<timeline::Event> key_events_;
    std::vector<std::uint16_t*> used_slots_;
    std::vector<std::uint16_t> class_keys_;
    std::array<FunctionKey, 2 * most_keys> function_keys_;
    std::array<std::uint32_t, most_keys> distances_{};
    std::array<const Rule*, most_keys> key_rules_{};

    std::vector<std::uint32_t> counts_;

    /// Hashes of the frames that outermost spans have had, each plus a number for what was open.
    std::array<std::uint64_t, 512> known_frames_{};
    std::uint64_t context_ = 0;
};

}  // namespace braid::ctf
