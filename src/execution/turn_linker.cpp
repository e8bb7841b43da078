#include "execution/turn_linker.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace braid::execution {
namespace {

/// One diverted return is likelier than a task that has not been seen, and two are not.
constexpr std::uint64_t cost_of_diversion = 2;
constexpr std::uint64_t cost_of_new_task = 3;
/// A pairing that is this much worse than the best may yet turn out to be right.
constexpr std::uint64_t most_extra_cost = 2 * cost_of_new_task;

constexpr std::size_t most_best_pairings = 64;
constexpr std::size_t most_other_pairings = 12;
constexpr std::size_t most_waiting = 256;
constexpr std::ptrdiff_t most_equal = 32;
/// Calls that never return, such as Thumb's far jumps, leave frames that a return passes over.
constexpr int most_passed_frames = 8;

}  // namespace

std::uint32_t TurnLinker::index_of(const Root& root) {
    const auto [found, is_new] = root_indices_.try_emplace(root, roots_.size());
    if (is_new) roots_.push_back(root);
    return found->second;
}

/// The frames that are left if a task goes on at `address`. A handler that switched may never return, nor may
/// one that interrupted the scheduler.
std::optional<std::uint32_t> TurnLinker::resume(std::uint32_t frames, std::uint64_t address) const {
    bool may_stop_here = true;
    for (int passed = 0; frames != 0 && passed < most_passed_frames; ++passed) {
        const Node& node = nodes_[frames];
        if ((may_stop_here || node.is_exception) && (node.address == address || node.address == 0))
            return node.below;
        may_stop_here = node.is_exception;
        frames = node.below;
    }
    return std::nullopt;
}

std::optional<std::uint32_t> TurnLinker::take_return(std::uint32_t frames, const Turn::Return& taken) const {
    if (taken.link == Turn::Link::untraced)
        return nodes_[frames].address == taken.address ? nodes_[frames].below : frames;
    for (int passed = 0; frames != 0 && passed < most_passed_frames; ++passed) {
        const Node& node = nodes_[frames];
        if (node.address == taken.address || (node.address == 0 && taken.link == Turn::Link::exception))
            return node.below;
        frames = node.below;
    }
    return std::nullopt;
}

/// The task after the turn, if it can have been this one.
std::optional<TurnLinker::Context> TurnLinker::carry_on(Context context, const Turn& turn, Origin origin) {
    std::span<const Turn::Return> returns = turn.returns;
    if (origin == Origin::diverted) {
        context.frames = nodes_[context.frames].below;
        returns = returns.subspan(1);
    } else if (origin == Origin::resumed) {
        std::optional<std::uint32_t> rest = resume(context.frames, returns.front().address);
        if (!rest && nodes_[context.frames].is_exception) {
            // It may go on inside its handler, whose frames were taken for those of the next task's.
            returns = {std::ranges::find(returns, Turn::Link::exception, &Turn::Return::link), returns.end()};
            if (!returns.empty()) rest = resume(context.frames, returns.front().address);
        }
        if (!rest) return std::nullopt;
        context.frames = *rest;
        returns = returns.subspan(1);
    }
    for (const Turn::Return& taken : returns) {
        if (context.frames == 0) {
            const bool is_known_return = taken.link != Turn::Link::untraced || context.root == 0;
            if (taken.root && is_known_return) context.root = index_of(taken.root);
        } else if (const std::optional<std::uint32_t> rest = take_return(context.frames, taken)) {
            context.frames = *rest;
        } else {
            return std::nullopt;
        }
    }
    if (context.root == 0) context.root = index_of(turn.started);
    for (const Turn::Return& frame : turn.frames) {
        const Node node{frame.address, context.frames, frame.link == Turn::Link::exception};
        const auto [found, is_new] = node_indices_.try_emplace(node, nodes_.size());
        if (is_new) nodes_.push_back(node);
        context.frames = found->second;
    }
    return context;
}

void TurnLinker::extend(const Turn& turn) {
    // Pairings mostly have the same tasks.
    std::map<Context, std::optional<Context>> resumed;
    const Context as_new = *carry_on({}, turn, Origin::new_task);
    const std::uint64_t least_before = pairings_.front().cost;

    std::vector<Pairing> next;
    std::vector<std::pair<Edge, std::uint64_t>> edges;
    const auto add = [&](std::size_t from, Origin origin, Context before, Context after) {
        Pairing pairing = pairings_[from];
        std::vector<Context>& waiting = pairing.waiting;
        if (const auto place = std::ranges::find(waiting, before);
            origin != Origin::new_task && place != waiting.end())
            waiting.erase(place);
        Edge edge{static_cast<std::uint16_t>(from), 0, origin, false, false, before, after};
        if (origin == Origin::resumed) {
            edge.has_equal = std::ranges::binary_search(waiting, before);
            edge.has_twin = std::ranges::count(waiting, before.root, &Context::root) != 0;
        }
        // Tasks that have ended look as if they waited, and must not crowd out the others.
        if (after.frames != 0 && std::ranges::count(waiting, after) < most_equal) {
            if (waiting.size() == most_waiting) waiting.erase(waiting.begin());
            waiting.insert(std::ranges::upper_bound(waiting, after), after);
        }
        pairing.last = after;
        if (pairing.cost == least_before) pairing.favoured_at = linked_.size();
        pairing.cost += origin == Origin::new_task   ? cost_of_new_task
                        : origin == Origin::diverted ? cost_of_diversion
                                                     : 0;

        const auto same = std::ranges::find_if(
            next, [&](const Pairing& other) { return other.last == after && other.waiting == waiting; });
        edge.to = static_cast<std::uint16_t>(same - next.begin());
        edges.emplace_back(edge, pairing.cost);
        if (same == next.end()) {
            next.push_back(std::move(pairing));
        } else if (pairing.cost < same->cost) {
            *same = std::move(pairing);
        }
    };
    Layer layer;
    for (std::size_t from = 0; from < pairings_.size(); ++from) {
        const Pairing& pairing = pairings_[from];
        if (next.size() > 4 * most_best_pairings) {
            layer.is_crowded = pairing.cost == least_before;
            break;
        }
        // A new task that ends up as one of these would be a twin which nothing calls for.
        bool may_be_new = true;
        for (std::size_t index = 0; index < pairing.waiting.size(); ++index) {
            const Context before = pairing.waiting[index];
            if (index > 0 && before == pairing.waiting[index - 1]) continue;
            const auto [after, is_new] = resumed.try_emplace(before);
            if (is_new) after->second = carry_on(before, turn, Origin::resumed);
            if (!after->second) continue;
            add(from, Origin::resumed, before, *after->second);
            may_be_new &= *after->second != as_new || before.root != as_new.root;
        }
        if (turn.start.kind == Turn::Start::Kind::diverted) {
            // No task starts without a stack of its own, so this is the same one even if its frames do not
            // fit.
            std::optional<Context> after = carry_on(pairing.last, turn, Origin::diverted);
            if (!after) after = carry_on({.root = pairing.last.root}, turn, Origin::diverted);
            add(from, Origin::diverted, pairing.last, *after);
        } else if (may_be_new) {
            add(from, Origin::new_task, {}, as_new);
        }
    }

    std::vector<std::size_t> order(next.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t index) {
        return std::tuple(next[index].cost, ~next[index].favoured_at, index);
    });
    const std::uint64_t least = next[order.front()].cost;
    const auto best_count = static_cast<std::size_t>(std::ranges::count(next, least, &Pairing::cost));
    layer.is_crowded |= best_count > most_best_pairings;
    order.resize(std::min({order.size(), best_count + most_other_pairings, most_best_pairings}));

    std::vector<std::optional<std::uint16_t>> places(next.size());
    pairings_.clear();
    for (const std::size_t index : order) {
        if (next[index].cost > least + most_extra_cost) break;
        places[index] = pairings_.size();
        pairings_.push_back(std::move(next[index]));
    }
    for (auto& [edge, cost] : edges) {
        if (!places[edge.to] || cost != pairings_[*places[edge.to]].cost) continue;
        edge.to = *places[edge.to];
        layer.edges.push_back(edge);
    }
    layers_.push_back(std::move(layer));
}

/// Walks back from the best pairings, and keeps one of them.
void TurnLinker::settle() {
    const std::size_t first = linked_.size() - layers_.size();
    std::vector<Edge> chosen(layers_.size());
    std::vector<bool> is_best(most_best_pairings);
    for (std::size_t index = 0; index < pairings_.size(); ++index) {
        is_best[index] = pairings_[index].cost == pairings_.front().cost;
    }
    is_sure_of_stack_.resize(linked_.size());
    std::uint16_t place = 0;
    for (std::size_t index = layers_.size(); index-- > 0;) {
        const Layer& layer = layers_[index];
        const Edge& edge = chosen[index] = *std::ranges::find(layer.edges, place, &Edge::to);
        place = edge.from;
        Linked& linked = linked_[first + index];
        bool is_sure_of_stack = linked.is_sure_of_root = linked.is_sure_of_previous = !layer.is_crowded;
        std::vector<bool> was_best(most_best_pairings);
        for (const Edge& other : layer.edges) {
            if (!is_best[other.to]) continue;
            was_best[other.from] = true;
            linked.is_sure_of_previous &= other.before == edge.before && !other.has_equal;
            linked.is_sure_of_root &= other.after.root == edge.after.root;
            is_sure_of_stack &= other.after == edge.after;
        }
        is_best = std::move(was_best);
        is_sure_of_stack_[first + index] = is_sure_of_stack;
    }
    for (std::size_t index = 0; index < chosen.size(); ++index) {
        const Edge& edge = chosen[index];
        Linked& linked = linked_[first + index];
        if (const auto [left, end] = left_by_.equal_range(edge.before);
            edge.origin != Origin::new_task && left != end) {
            linked.previous = left->second;
            left_by_.erase(left);
        }
        left_by_.emplace(edge.after, first + index);
        linked.root = roots_[edge.after.root];
        linked.has_twin = edge.has_twin && !linked.is_sure_of_previous && linked.is_sure_of_root;
        linked.is_sure_of_previous &= linked.previous != no_turn && is_sure_of_stack_[linked.previous];
        linked.is_diverted = edge.origin == Origin::diverted;
    }
    pairings_.resize(1);
    layers_.clear();
}

void TurnLinker::add(const Turn& turn) {
    // To bound the memory, it settles now and then, if possible where no doubt is left.
    constexpr std::size_t most_layers = 4096;
    const bool has_doubt = pairings_.size() > 1 && pairings_[1].cost == pairings_[0].cost;
    if (turn.start.kind == Turn::Start::Kind::afresh) {
        // Any task may have run meanwhile.
        settle();
        pairings_.front() = {};
        left_by_.clear();
    } else if (layers_.size() >= (has_doubt ? 4 * most_layers : most_layers)) {
        settle();
    }
    linked_.push_back({.start = turn.start, .waits = !turn.frames.empty()});
    extend(turn);
}

std::vector<TurnLinker::Linked> TurnLinker::finish() {
    settle();
    return std::move(linked_);
}

}  // namespace braid::execution
