#pragma once

#include "analysis/activity.hpp"
#include "analysis/call_tree.hpp"
#include "base/jobs.hpp"

namespace braid::analysis {

/// Adds samples to their trees a slice at a time, while the reader goes on to the next.
class SampleSlices {
public:
    explicit SampleSlices(Jobs& jobs) : job_(jobs) {}

    /// `root` is the name that its path starts with.
    void add(CallTree& tree, std::uint32_t root, const Sample& sample);
    /// Until then, the trees are not to be touched.
    void finish();

private:
    struct Entry {
        CallTree* tree;
        std::uint64_t period;
        std::uint32_t root;
        std::uint32_t depth;
    };

    struct Slice {
        std::vector<Entry> samples;
        std::vector<std::uint32_t> frames;
    };

    static void add_up(Slice& slice);

    Slice filling_;
    Slice adding_;
    Job job_;
};

}  // namespace braid::analysis
