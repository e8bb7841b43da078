#include "analysis/sample_slices.hpp"

namespace braid::analysis {

void SampleSlices::add_up(Slice& slice) {
    std::span<const std::uint32_t> frames = slice.frames;
    for (const auto& [tree, period, root, depth] : slice.samples) {
        tree->add_samples(tree->add_root(root), frames.first(depth), period);
        frames = frames.subspan(depth);
    }
    slice.samples.clear();
    slice.frames.clear();
}

void SampleSlices::add(CallTree& tree, std::uint32_t root, const Sample& sample) {
    constexpr std::size_t frames_per_slice = 32 << 10;
    filling_.samples.emplace_back(&tree, sample.period, root,
                                  static_cast<std::uint32_t>(sample.stack.size()));
    for (const Name* function : sample.stack) {
        filling_.frames.push_back(function->index);
    }
    if (filling_.frames.size() < frames_per_slice) return;
    job_.finish();
    std::swap(filling_, adding_);
    job_.start([this] { add_up(adding_); });
}

void SampleSlices::finish() {
    job_.finish();
    add_up(filling_);
}

}  // namespace braid::analysis
