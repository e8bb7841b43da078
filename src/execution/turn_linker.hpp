#pragma once

#include "execution/turns.hpp"

namespace braid::execution {

/// Finds the earlier turn that each one carries on. Tasks often wait at the same address, and differ only in
/// frames that they return to much later. So it follows every way of pairing them that the returns allow, and
/// is sure only of what those with the fewest tasks agree on.
class TurnLinker {
public:
    static constexpr std::size_t no_turn = SIZE_MAX;

    struct Linked {
        Turn::Start start;
        /// In one of the best pairings.
        std::size_t previous = no_turn;
        /// As far as it is known at the turn's end.
        Root root;
        bool is_sure_of_previous = false;
        bool is_sure_of_root = false;
        /// It may as well carry on another task with the same root.
        bool has_twin = false;
        /// Its task went on at a place where it had not stopped.
        bool is_diverted = false;
        /// It left frames that a later turn could return to.
        bool waits = false;
    };

    void add(const Turn& turn);
    /// One for each turn.
    std::vector<Linked> finish();

private:
    /// A waiting task. Its members are indices, so that equal stacks are equal numbers.
    struct Context {
        std::uint32_t frames = 0;
        std::uint32_t root = 0;

        auto operator<=>(const Context&) const = default;
    };

    struct Node {
        std::uint64_t address = 0;
        std::uint32_t below = 0;
        bool is_exception = false;

        auto operator<=>(const Node&) const = default;
    };

    /// The tasks that wait after one pairing of the turns so far.
    struct Pairing {
        std::vector<Context> waiting;  ///< Sorted
        Context last;
        std::uint64_t cost = 0;
        /// The latest turn after which it was among the best, or had only just parted from them.
        std::size_t favoured_at = 0;
    };

    enum class Origin : std::uint8_t { resumed, diverted, new_task };

    /// How a turn leads from one pairing to the next.
    struct Edge {
        std::uint16_t from;
        std::uint16_t to;
        Origin origin;
        bool has_equal;  ///< Another task waited with the same stack
        bool has_twin;
        Context before;
        Context after;
    };

    struct Layer {
        std::vector<Edge> edges;
        /// Some of the best pairings were given up.
        bool is_crowded = false;
    };

    std::uint32_t index_of(const Root& root);
    std::optional<std::uint32_t> resume(std::uint32_t frames, std::uint64_t address) const;
    std::optional<std::uint32_t> take_return(std::uint32_t frames, const Turn::Return& taken) const;
    std::optional<Context> carry_on(Context context, const Turn& turn, Origin origin);
    void extend(const Turn& turn);
    void settle();

    std::vector<Node> nodes_{Node()};
    std::map<Node, std::uint32_t> node_indices_;
    std::vector<Root> roots_{Root()};
    std::map<Root, std::uint32_t> root_indices_{{Root(), 0}};

    /// The best first.
    std::vector<Pairing> pairings_{Pairing()};
    /// Of the last turns, which are not settled.
    std::vector<Layer> layers_;
    std::vector<Linked> linked_;
    /// The turn that left each context of the settled pairing.
    std::multimap<Context, std::size_t> left_by_;
    std::vector<bool> is_sure_of_stack_;
};

}  // namespace braid::execution
