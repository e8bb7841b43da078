#pragma once

#include <deque>

#include "analysis/activity.hpp"
#include "analysis/call_tree.hpp"
#include "analysis/relay.hpp"

namespace braid::analysis {

/// Sums samples on all cores. Slices are dealt out in turn to workers that have trees of their own.
class SampleSlices {
public:
    SampleSlices(Jobs& jobs, CallTree::Detail detail);

    /// `tree` is a small number, and `root` is the name that its path starts with.
    void add(std::uint32_t tree, std::uint32_t root, const Sample& sample);
    /// Call it once for each tree, after the last sample. The numbers of its paths depend on the number of
    /// jobs.
    CallTree take_sum(std::uint32_t tree);

private:
    struct Entry {
        std::uint64_t period;
        std::uint32_t tree;
        std::uint32_t root;
        std::uint32_t depth;
    };

    struct Slice {
        std::vector<Entry> samples;
        std::vector<std::uint32_t> frames;
    };

    class Trees {
    public:
        explicit Trees(CallTree::Detail detail) : detail_(detail) {}

        CallTree& operator[](std::uint32_t tree);
        void take(Slice& slice);

    private:
        CallTree::Detail detail_;
        std::vector<CallTree> trees_;
    };

    std::deque<Relay<Trees, Slice>> relays_;
    std::size_t turn_ = 0;
    Slice* filling_;
};

}  // namespace braid::analysis
