#include "analysis/sample_slices.hpp"

#include <ranges>

namespace braid::analysis {

inline CallTree& SampleSlices::Trees::operator[](std::uint32_t tree) {
    if (tree >= trees_.size()) trees_.resize(tree + 1, CallTree(detail_));
    return trees_[tree];
}

void SampleSlices::Trees::take(Slice& slice) {
    std::span<const std::uint32_t> frames = slice.frames;
    for (const auto& [period, number, root, depth] : slice.samples) {
        CallTree& tree = (*this)[number];
        tree.add_samples(tree.add_root(root), frames.first(depth), period);
        frames = frames.subspan(depth);
    }
    slice.samples.clear();
    slice.frames.clear();
}

SampleSlices::SampleSlices(Jobs& jobs, CallTree::Detail detail) {
    while (relays_.size() < relays_for(jobs)) {
        relays_.emplace_back(jobs, detail);
    }
    filling_ = &relays_.front().filling();
}

void SampleSlices::add(std::uint32_t tree, std::uint32_t root, const Sample& sample) {
    constexpr std::size_t frames_per_slice = 32 << 10;
    filling_->samples.emplace_back(sample.period, tree, root,
                                   static_cast<std::uint32_t>(sample.stack.size()));
    for (const Name* function : sample.stack) {
        filling_->frames.push_back(function->index);
    }
    if (filling_->frames.size() < frames_per_slice) return;
    relays_[turn_].pass_on();
    turn_ = (turn_ + 1) % relays_.size();
    filling_ = &relays_[turn_].filling();
}

CallTree SampleSlices::take_sum(std::uint32_t tree) {
    CallTree sum = std::move(relays_.front().catch_up()[tree]);
    for (auto& relay : std::views::drop(relays_, 1)) {
        const CallTree part = std::move(relay.catch_up()[tree]);
        sum.add(part);
    }
    return sum;
}

}  // namespace braid::analysis
