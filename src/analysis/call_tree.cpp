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
    add_self(totals_[stack.front()], path, weight, count);
}

}  // namespace braid::analysis
