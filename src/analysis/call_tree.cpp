#include "analysis/call_tree.hpp"

#include <algorithm>
#include <ranges>

namespace braid::analysis {

inline void CallTree::add_self(Totals& totals, std::uint32_t path, std::uint64_t weight,
                               std::uint64_t count) {
    add_weight(totals.self, weight);
    add_weight(weight_, weight);
    totals.count += count;
    count_ += count;
    if (path == 0) return;
    if (path >= self_weights_.size()) self_weights_.resize(paths_.nodes().size());
    add_weight(self_weights_[path], weight);
}

void CallTree::enter_late(Stack& stack, std::uint32_t name, std::uint64_t earlier) {
    if (!stack.is_empty()) return enter(stack, name);
    if (earlier == 0) stack.covered_.clear();
    enter(stack, name);
    stack.frames_.back().children = earlier;
    stack.frames_.back().covered_before = 0;
}

void CallTree::leave(Stack& stack, std::uint64_t weight, Outcome outcome) {
    const Stack::Frame frame = stack.frames_.back();
    stack.frames_.pop_back();
    // When an unfinished span ended is not known, so only what finished below it is not its parent's own.
    if (!stack.frames_.empty())
        add_weight(stack.frames_.back().children,
                   outcome == Outcome::finished ? weight : std::max(weight, frame.children));
    if (outcome == Outcome::not_chosen) return;
    Totals& totals = totals_of(frame.name);
    if (outcome == Outcome::unfinished) {
        ++totals.unfinished;
        return;
    }
    add_self(totals, frame.path, weight - std::min(weight, frame.children), 1);
    add_weight(totals.sum, weight);
    totals.longest = std::max(totals.longest, weight);

    // Spans of the same name inside this one have counted their part already.
    std::uint64_t& covered = stack.covered_[frame.name];
    add_weight(totals.total, weight - std::min(weight, covered - frame.covered_before));
    covered = frame.covered_before + weight;
}

void CallTree::add_row_paths(const Stack& stack, const timeline::Bundle& bundle) {
    std::vector<std::uint32_t> by_depth{stack.frames_.empty() ? stack.root : stack.frames_.back().path};
    for (const timeline::Bundle::Row& row : bundle.rows) {
        by_depth.resize(row.depth - bundle.depth + 1U);
        const std::uint32_t path =
            by_depth.emplace_back(paths_.child(by_depth.back(), bundle.keys[row.key].name));
        if (path >= self_weights_.size()) self_weights_.resize(paths_.nodes().size());
        if (bundle.keys[row.key].is_chosen) add_weight(self_weights_[path], row.duration - row.children);
    }
}

void CallTree::add_rows(Stack& stack, const timeline::Bundle& bundle) {
    if (!stack.frames_.empty())
        add_weight(stack.frames_.back().children, static_cast<std::uint64_t>(bundle.covered));
    if (keeps_paths_) add_row_paths(stack, bundle);
    for (const timeline::Bundle::Key& key : bundle.keys.first(bundle.new_keys.size())) {
        if (key.name >= row_sums_.size()) row_sums_.resize(key.name + 1);
    }
    const timeline::Bundle::Key* const keys = bundle.keys.data();
    RowSums* const all_sums = row_sums_.data();
    for (const timeline::Bundle::Row& row : bundle.rows) {
        const timeline::Bundle::Key key = keys[row.key];
        if (!key.is_chosen) continue;
        RowSums& sums = all_sums[key.name];
        if (sums.count++ == 0) [[unlikely]] {
            row_names_.push_back(key.name);
        }
        const std::uint32_t end = row.begin + row.duration;
        sums.sum += row.duration;
        sums.children += row.children;
        sums.longest = std::max(sums.longest, row.duration);
        sums.covered += row.duration & -static_cast<std::uint32_t>(end > sums.until);
        sums.until = std::max(sums.until, end);
    }
    for (const std::uint32_t name : row_names_) {
        const RowSums sums = std::exchange(row_sums_[name], {});
        Totals& totals = totals_of(name);
        add_self(totals, 0, sums.sum - sums.children, sums.count);
        add_weight(totals.sum, sums.sum);
        add_weight(totals.total, sums.covered);
        totals.longest = std::max<std::uint64_t>(totals.longest, sums.longest);
        stack.covered_[name] += sums.covered;
    }
    row_names_.clear();
}

void CallTree::add_flat(std::uint32_t name, std::uint64_t weight, Outcome outcome) {
    if (outcome == Outcome::not_chosen) return;
    Totals& totals = totals_of(name);
    if (outcome == Outcome::unfinished) {
        ++totals.unfinished;
        return;
    }
    add_self(totals, 0, weight, 1);
    add_weight(totals.total, weight);
    add_weight(totals.sum, weight);
    totals.longest = std::max(totals.longest, weight);
}

void CallTree::finish_late(std::uint32_t name, std::uint64_t weight) {
    Totals& totals = totals_of(name);
    totals.unfinished -= totals.unfinished != 0;
    add_self(totals, 0, 0, 1);
    add_weight(totals.total, weight);
    add_weight(totals.sum, weight);
    totals.longest = std::max(totals.longest, weight);
}

void CallTree::add_samples(std::uint32_t root, std::span<const std::uint32_t> stack, std::uint64_t weight,
                           std::uint64_t count) {
    ++sample_count_;
    std::uint32_t path = root;
    for (const std::uint32_t name : std::views::reverse(stack)) {
        if (keeps_paths_) path = paths_.child(path, name);
        Totals& totals = totals_of(name);
        if (totals.last_sample != sample_count_) add_weight(totals.total, weight);
        totals.last_sample = sample_count_;
    }
    totals_[stack.back()].outermost += count;
    add_self(totals_[stack.front()], path, weight, count);
}

void CallTree::add(const CallTree& other) {
    for (std::uint32_t name = 0; name < other.totals_.size(); ++name) {
        const Totals& more = other.totals_[name];
        Totals& totals = totals_of(name);
        add_self(totals, 0, more.self, more.count);
        add_weight(totals.total, more.total);
        add_weight(totals.sum, more.sum);
        totals.unfinished += more.unfinished;
        totals.outermost += more.outermost;
        totals.longest = std::max(totals.longest, more.longest);
        if (more.last_sample != 0) totals.last_sample = sample_count_ + more.last_sample;
    }
    sample_count_ += other.sample_count_;

    const std::span<const Paths::Node> nodes = other.paths_.nodes();
    std::vector<std::uint32_t> own(nodes.size());
    for (std::uint32_t path = 1; path < nodes.size(); ++path) {
        own[path] = paths_.child(own[nodes[path].parent], nodes[path].name);
        self_weights_.resize(paths_.nodes().size());
        add_weight(self_weights_[own[path]], other.self_weight(path));
    }
}

}  // namespace braid::analysis
