#include "view/statistics.hpp"

#include <algorithm>

#include "store/call_tree.hpp"

namespace braid::view {
namespace {

/// A flame graph is sent with about this many frames at most. The page shows the rest as one in each parent.
constexpr std::size_t most_frames = 20'000;

struct Totals {
    std::uint64_t count = 0;
    std::uint64_t total = 0;
    std::uint64_t self = 0;
    std::uint64_t longest = 0;
};

template <typename Element>
Element& grown_to(std::vector<Element>& elements, std::size_t index) {
    if (index >= elements.size()) elements.resize(index + 1);
    return elements[index];
}

/// Rows of parent, name, weight and weight without children. The weights given include children.
void write_flame(Json& json, const std::vector<store::Frame>& frames, std::vector<std::uint64_t> weights) {
    weights.resize(frames.size());
    std::vector<std::uint64_t> below(frames.size());
    for (std::size_t frame = 1; frame < frames.size(); ++frame) {
        below[frames[frame].parent] += weights[frame];
    }
    weights[0] = below[0];
    std::uint64_t too_small = 0;
    if (frames.size() > most_frames) {
        std::vector<std::uint64_t> sorted = weights;
        std::ranges::nth_element(sorted, sorted.begin() + most_frames, std::greater());
        too_small = sorted[most_frames];
    }
    std::vector<std::optional<std::uint32_t>> rows(frames.size());
    rows[0] = 0;
    json.open('[').row(0, 0, weights[0], 0);
    for (std::uint32_t frame = 1, written = 1; frame < frames.size(); ++frame) {
        const auto parent = rows[frames[frame].parent];
        if (weights[frame] <= too_small || !parent) continue;
        rows[frame] = written++;
        json.row(*parent, frames[frame].name, weights[frame],
                 weights[frame] - std::min(weights[frame], below[frame]));
    }
    json.close(']');
}

class Statistics {
public:
    Statistics(const store::Index& index, Time from, Time to) : index_(index), from_(from), to_(to) {}

    void add(const store::Track& track) {
        if (track.kind == store::TrackKind::spans) return add_stack(track, span_flame_);
        if (track.kind == store::TrackKind::decoded) return add_stack(track, decoded_flame_);
        for (const store::Lane& lane : track.lanes) {
            if (lane.is_numeric()) {
                add_counter(track, lane);
            } else {
                add_items(track.kind, lane);
            }
        }
    }

    void write(Json& json) {
        json.open('{').key("tables").open('{');
        for (std::size_t kind = 0; kind < tables_.size(); ++kind) {
            json.key(store::track_kind_names[kind]).open('[');
            for (std::size_t name = 0; name < tables_[kind].size(); ++name) {
                const Totals& totals = tables_[kind][name];
                if (totals.count != 0)
                    json.row(name, totals.count, totals.total, totals.self, totals.longest);
            }
            json.close(']');
        }
        json.close('}').key("counters").open('[');
        for (const auto& [name, node] : counters_) {
            json.row(name, node.count, node.numbers.least, node.numbers.most,
                     std::bit_cast<double>(node.value));
        }
        json.close(']').key("flames").open('{');
        write_flame(json.key("spans"), span_flame_.frames, std::move(span_flame_.weights));
        write_flame(json.key("decoded"), decoded_flame_.frames, std::move(decoded_flame_.weights));
        for (std::size_t frame = sample_weights_.size(); frame-- > 1;) {
            sample_weights_[index_.frames[frame].parent] += sample_weights_[frame];
        }
        write_flame(json.key("samples"), index_.frames, std::move(sample_weights_));
        json.close('}').close('}');
    }

private:
    struct Flame {
        store::TrackKind kind;
        std::vector<store::Frame> frames{store::Frame()};
        store::CallTree tree{frames};
        std::vector<std::uint64_t> weights;
    };

    std::uint64_t time_inside(const store::Item& item) const {
        return std::min(item.end, to_) - std::max(item.begin, from_);
    }

    Totals& count(store::TrackKind kind, const store::Item& item) {
        Totals& totals = grown_to(tables_[static_cast<std::size_t>(kind)], store::name_of(item.value));
        ++totals.count;
        totals.total += kind == store::TrackKind::loss ? item.second : time_inside(item);
        totals.longest = std::max(totals.longest, time_inside(item));
        return totals;
    }

    void add_items(store::TrackKind kind, const store::Lane& lane) {
        for (store::Cursor cursor(lane, from_, to_); const store::Item* item = cursor.get();
             cursor.advance()) {
            count(kind, *item);
            if (kind == store::TrackKind::samples) ++grown_to(sample_weights_, item->second);
        }
    }

    void add_counter(const store::Track& track, const store::Lane& lane) {
        store::Node node;
        for (store::Cursor cursor(lane, from_, to_); const store::Item* item = cursor.get();
             cursor.advance()) {
            node.add(store::Node::of(*item, true), true);
        }
        if (node.count != 0) counters_.emplace_back(track.name, node);
    }

    void add_stack(const store::Track& track, Flame& flame) {
        cursors_.clear();
        for (const store::Lane& lane : track.lanes) {
            cursors_.emplace_back(lane, from_, to_);
        }
        // While indexing goes on, deeper lanes have spans whose parents have not ended yet.
        for (std::size_t depth = 0; depth < cursors_.size(); ++depth) {
            add_children(flame, depth, 0, {timeline::no_time, timeline::end_of_time});
        }
    }

    /// Takes the spans at `depth` that end by the end of `parent`, and returns the time of those inside it.
    std::uint64_t add_children(Flame& flame, std::size_t depth, std::uint32_t parent_frame,
                               const store::Item& parent) {
        if (depth == cursors_.size()) return 0;
        std::uint64_t sum = 0;
        for (store::Cursor& cursor = cursors_[depth]; cursor.get() && cursor.get()->end <= parent.end;
             cursor.advance()) {
            const store::Item& span = *cursor.get();
            const bool is_inside = span.begin >= parent.begin;
            const std::uint32_t frame =
                flame.tree.child(is_inside ? parent_frame : 0, store::name_of(span.value));
            const std::uint64_t time = time_inside(span);
            const std::uint64_t below = add_children(flame, depth + 1, frame, span);
            count(flame.kind, span).self += time - std::min(time, below);
            grown_to(flame.weights, frame) += time;
            if (is_inside) sum += time;
        }
        return sum;
    }

    const store::Index& index_;
    Time from_;
    Time to_;
    /// For each kind of track but counters, by name.
    std::array<std::vector<Totals>, store::track_kind_names.size() - 1> tables_;
    std::vector<std::pair<std::uint32_t, store::Node>> counters_;
    std::vector<store::Cursor> cursors_;
    Flame span_flame_{store::TrackKind::spans};
    Flame decoded_flame_{store::TrackKind::decoded};
    std::vector<std::uint64_t> sample_weights_;
};

}  // namespace

void write_statistics(Json& json, const store::Index& index, std::span<const store::Track* const> tracks,
                      Time from, Time to) {
    Statistics statistics(index, from, to);
    for (const store::Track* track : tracks) {
        statistics.add(*track);
    }
    statistics.write(json);
}

}  // namespace braid::view
