#include "view/search.hpp"

#include <algorithm>

namespace braid::view {
namespace {

class Search {
public:
    Search(const Place& start, bool backward) : start_(start), backward_(backward) {}

    std::optional<Place> run(const store::Index& index, const Wanted& wanted) {
        for (here_.track = 0; here_.track < index.tracks.size(); ++here_.track) {
            const store::Track& track = index.tracks[here_.track];
            matches_ = &wanted.on(track);
            for (here_.lane = 0; track.kind != store::TrackKind::counter && here_.lane < track.lanes.size();
                 ++here_.lane) {
                const store::Lane& lane = track.lanes[here_.lane];
                visit(lane, lane.roots(), backward_ ? lane.size() : 0);
            }
        }
        return best_;
    }

private:
    bool precedes(const auto& one, const auto& other) const { return backward_ ? other < one : one < other; }

    /// `edge` is the number of the item at the side where the search enters `nodes`.
    void visit(const store::Lane& lane, std::span<const store::Node> nodes, std::uint64_t edge) {
        for (std::size_t step = 0; step < nodes.size(); ++step) {
            const store::Node& node = nodes[backward_ ? nodes.size() - 1 - step : step];
            const std::uint64_t entry = edge;
            edge = backward_ ? edge - node.count : edge + node.count;
            const Time near_side = backward_ ? node.end : node.begin;
            const Time far_side = backward_ ? node.begin : node.end;
            if (!matches_->may_be_in(node) || precedes(far_side, start_.time)) continue;
            if (best_ && precedes(best_->time, near_side)) continue;
            if (store::Lane::is_leaf(node)) {
                visit_leaf(lane, node, std::min(entry, edge));
            } else {
                visit(lane, store::Lane::children(node), entry);
            }
        }
    }

    void visit_leaf(const store::Lane& lane, const store::Node& leaf, std::uint64_t number) {
        for (const store::Item& item : lane.decode(leaf, items_)) {
            here_.time = item.begin;
            here_.number = number++;
            if (matches_->has(item) && precedes(start_, here_) && (!best_ || precedes(here_, *best_)))
                best_ = here_;
        }
    }

    const Matches* matches_ = nullptr;
    Place start_;
    bool backward_;
    Place here_;
    std::optional<Place> best_;
    store::Lane::Leaf items_;
};

}  // namespace

bool contains(std::string_view text, std::string_view wanted) {
    const auto lower = [](char letter) {
        return letter >= 'A' && letter <= 'Z' ? letter + 'a' - 'A' : letter;
    };
    return wanted.empty() || !std::ranges::search(text, wanted, {}, lower, lower).empty();
}

void Matches::add(std::uint32_t name) {
    if (name >= names_.size()) names_.resize(name + 1);
    names_[name] = true;
    bits_ |= store::name_bit(name);
}

Wanted::Wanted(const store::Index& index, std::string_view text) {
    if (text.empty()) return;
    for (std::uint32_t name = 0; name < index.names.size(); ++name) {
        if (index.names[name].uses == 0 || !contains(index.names[name].text, text)) continue;
        names_.add(name);
        items_ += index.names[name].uses;
    }
    for (std::uint32_t number = 0; number < index.threads.size(); ++number) {
        const store::Index::Thread& thread = index.threads[number];
        if (thread.turns == 0 || !contains(thread.name + " " + std::to_string(thread.tid), text)) continue;
        threads_.add(number);
        items_ += thread.turns;
    }
}

std::optional<Place> find_match(const store::Index& index, const Wanted& wanted, const Place& start,
                                bool backward) {
    if (const auto found = Search(start, backward).run(index, wanted)) return found;
    return Search({backward ? timeline::end_of_time : timeline::no_time}, backward).run(index, wanted);
}

}  // namespace braid::view
