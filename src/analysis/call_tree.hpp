#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/integer_map.hpp"
#include "timeline/bundle.hpp"

namespace braid::analysis {

/// Gives each path of calls a number. Names are the indices of whatever table the caller has.
class Paths {
public:
    /// A parent comes before its children. The root is number 0, and is its own parent.
    struct Node {
        std::uint32_t parent = 0;
        std::uint32_t name = 0;
    };

    std::uint32_t child(std::uint32_t parent, std::uint32_t name) {
        const auto [found, is_new] = children_.try_emplace(std::uint64_t{parent} << 32 | name, nodes_.size());
        if (is_new) nodes_.push_back({parent, name});
        return found->second;
    }

    std::span<const Node> nodes() const { return nodes_; }

private:
    std::vector<Node> nodes_{Node()};
    IntegerMap<std::uint64_t, std::uint32_t> children_;
};

/// The one answer to "how much": it weighs spans by nanoseconds, decoded calls by instructions, and samples
/// by their periods. A function inside itself counts once, and an unfinished span not at all.
class CallTree {
public:
    /// Paths take memory in proportion to their number, so they are kept only when asked for.
    enum class Detail : std::uint8_t { totals, paths };

    enum class Outcome : std::uint8_t { finished, unfinished, not_chosen };

    struct Totals {
        /// Spans that finished, or samples in the function itself.
        std::uint64_t count = 0;
        std::uint64_t unfinished = 0;
        /// Outside what is directly below it.
        std::uint64_t self = 0;
        std::uint64_t total = 0;
        /// Of spans. Unlike `total`, it counts each level of a recursion.
        std::uint64_t sum = 0;

        std::uint64_t longest = 0;
        /// The last sample that `total` counts.
        std::uint64_t last_sample = 0;
        /// The samples whose stacks have no caller of it.
        std::uint64_t outermost = 0;

        explicit operator bool() const { return count != 0 || unfinished != 0 || last_sample != 0; }
    };

    /// The open spans of one thread.
    class Stack {
    public:
        bool is_empty() const { return frames_.empty(); }
        /// The path that its outermost spans are below.
        std::uint32_t root = 0;

    private:
        friend class CallTree;

        struct Frame {
            std::uint32_t name;
            std::uint32_t path;
            std::uint64_t children;
            std::uint64_t covered_before;
        };

        std::vector<Frame> frames_;
        /// By name: how much the outermost finished spans have covered so far.
        IntegerMap<std::uint32_t, std::uint64_t> covered_;
    };

    explicit CallTree(Detail detail = Detail::totals) : keeps_paths_(detail == Detail::paths) {}

    void enter(Stack& stack, std::uint32_t name) {
        const std::uint32_t parent = stack.frames_.empty() ? stack.root : stack.frames_.back().path;
        stack.frames_.push_back(
            {name, keeps_paths_ ? paths_.child(parent, name) : 0, 0, stack.covered_[name]});
    }

    /// For an outermost span that was only found when those since the last `earlier` of 0 had ended. They
    /// weighed so much, and count as below it. Their paths stay as they were.
    void enter_late(Stack& stack, std::uint32_t name, std::uint64_t earlier);

    /// `weight` includes what is below the span, and is 0 if it is unfinished. Chosen or not, that is not its
    /// parent's own.
    void leave(Stack& stack, std::uint64_t weight, Outcome outcome);
    /// As `enter` and `leave` for each span among the rows, by the names of their keys. It must see each
    /// bundle that has new keys.
    void add_rows(Stack& stack, const timeline::Bundle& bundle);

    /// For a span that neither nests nor has anything below it.
    void add_flat(std::uint32_t name, std::uint64_t weight, Outcome outcome);
    /// For a span that was left as unfinished, and has an end after all. It has no weight of its own.
    void finish_late(std::uint32_t name, std::uint64_t weight);
    /// For `count` samples with the same stack, which starts with the sampled function.
    void add_samples(std::uint32_t root, std::span<const std::uint32_t> stack, std::uint64_t weight,
                     std::uint64_t count = 1);

    /// Adds a tree of the same names and detail, whose spans overlap none of this one's in a thread.
    void add(const CallTree& other);

    /// A path that stands for no span or function, such as that of a thread.
    std::uint32_t add_root(std::uint32_t name) { return keeps_paths_ ? paths_.child(0, name) : 0; }

    /// By name.
    std::span<const Totals> totals() const { return totals_; }
    /// The sums of `self` and of `count`.
    std::uint64_t weight() const { return weight_; }
    std::uint64_t count() const { return count_; }

    const Paths& paths() const { return paths_; }
    std::uint64_t self_weight(std::uint32_t path) const {
        return path < self_weights_.size() ? self_weights_[path] : 0;
    }

private:
    Totals& totals_of(std::uint32_t name) {
        if (name >= totals_.size()) totals_.resize(name + 1);
        return totals_[name];
    }
    void add_row_paths(const Stack& stack, const timeline::Bundle& bundle);
    void add_self(Totals& totals, std::uint32_t path, std::uint64_t weight, std::uint64_t count);

    bool keeps_paths_;
    Paths paths_;
    std::vector<std::uint64_t> self_weights_;
    std::vector<Totals> totals_;
    std::uint64_t weight_ = 0;
    std::uint64_t count_ = 0;
    std::uint64_t sample_count_ = 0;

    /// Of one name in one bundle.
    struct RowSums {
        std::uint64_t sum = 0;
        std::uint64_t children = 0;
        std::uint32_t count = 0;
        std::uint32_t longest = 0;
        /// How much the outermost spans cover, and where the latest of them ends.
        std::uint32_t covered = 0;
        std::uint32_t until = 0;
    };

    std::vector<RowSums> row_sums_;
    std::vector<std::uint32_t> row_names_;
};

/// For sums that a damaged trace can make as large as it likes. They stay within a Time.
inline void add_weight(std::uint64_t& sum, std::uint64_t more) {
    if (__builtin_add_overflow(sum, more, &sum) || sum > INT64_MAX) sum = INT64_MAX;
}

}  // namespace braid::analysis
