#pragma once

#include <array>
#include <optional>

#include "store/segments.hpp"
#include "timeline/event.hpp"

namespace braid::store {

using timeline::Time;

/// A span, a state, an instant or a reading of a counter. TrackKind says what its numbers mean.
struct Item {
    Time begin = 0;
    /// Never before `begin`.
    Time end = 0;
    /// A label, or the bits of a counter's `double`.
    std::uint64_t value = 0;
    /// These two take no room while both are 0.
    std::uint64_t first = 0;
    std::uint64_t second = 0;
    /// Nor do these. The weight is a sample's period or a decoded call's instructions.
    std::uint64_t weight = 0;
    std::uint64_t depth = 0;

    std::uint64_t duration() const {
        return static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(begin);
    }
};

/// A label is the index of a name, above a few flags.
inline constexpr unsigned flag_bits = 4;
constexpr std::uint64_t make_label(std::uint32_t name, unsigned flags = 0) {
    return std::uint64_t{name} << flag_bits | flags;
}
constexpr std::uint32_t name_of(std::uint64_t label) {
    return label >> flag_bits;
}
constexpr std::uint64_t name_bit(std::uint32_t name) {
    return std::uint64_t{1} << name % 64;
}

/// Sums up consecutive items of a lane: a leaf's own, or those of the nodes below it.
struct Node {
    Time begin = 0;
    Time end = 0;
    std::uint64_t count = 0;
    /// The item that stands for all: the longest or, of a counter, the last.
    std::uint64_t chosen = 0;
    std::uint64_t value = 0;
    union {
        struct {
            std::uint64_t longest;
            /// The `name_bit` of each.
            std::uint64_t names;
        } labels{};
        struct {
            double least;
            double most;
        } numbers;
    };
    /// Encoded items, or `Lane::fan_out` nodes.
    const void* content = nullptr;

    static Node of(const Item& item, bool numeric);
    /// `later` has the items that follow these.
    void add(const Node& later, bool numeric);
};

inline Node Node::of(const Item& item, bool numeric) {
    Node node;
    node.begin = item.begin;
    node.end = item.end;
    node.count = 1;
    node.value = item.value;
    if (numeric) {
        node.numbers = {std::bit_cast<double>(item.value), std::bit_cast<double>(item.value)};
    } else {
        node.labels = {item.duration(), name_bit(name_of(item.value))};
    }
    return node;
}

inline void Node::add(const Node& later, bool numeric) {
    if (count == 0) {
        *this = later;
        return;
    }
    begin = std::min(begin, later.begin);
    end = std::max(end, later.end);
    if (numeric || later.labels.longest > labels.longest) {
        chosen = count + later.chosen;
        value = later.value;
    }
    if (numeric) {
        numbers = {__builtin_fmin(numbers.least, later.numbers.least),
                   __builtin_fmax(numbers.most, later.numbers.most)};
    } else {
        labels = {std::max(labels.longest, later.labels.longest), labels.names | later.labels.names};
    }
    count += later.count;
}

/// One row of the picture: items in the order they came, under a tree of summaries that grows as they do.
/// Queries prune by the bounds of nodes, so they stay right even where a trace's times step back.
class Lane {
public:
    static constexpr std::size_t leaf_size = 32;
    static constexpr std::size_t fan_out = 16;
    using Leaf = std::array<Item, leaf_size>;

    explicit Lane(bool numeric = false) : numeric_(numeric) {}

    void append(const Item& item, Segments& segments);

    bool is_numeric() const { return numeric_; }
    std::uint64_t size() const { return size_; }
    /// Of the last item.
    Time end() const { return last_end_; }
    /// Nodes that together have every item, in order. They last until the next `append`.
    std::vector<Node> roots() const;
    /// Items are numbered from 0.
    Item at(std::uint64_t number) const;

    static bool is_leaf(const Node& node) { return node.count <= leaf_size; }
    static std::span<const Node> children(const Node& node) {
        return {static_cast<const Node*>(node.content), fan_out};
    }
    std::span<const Item> decode(const Node& leaf, Leaf& items) const;

private:
    static constexpr std::size_t longest_item = 7 * 10;

    static std::uint8_t* put_number(std::uint8_t* out, std::uint64_t number) {
        for (; number >= 0x80; number >>= 7) {
            *out++ = static_cast<std::uint8_t>(number | 0x80);
        }
        *out = static_cast<std::uint8_t>(number);
        return out + 1;
    }

    /// The low bytes of a round `double` are 0.
    static std::uint64_t compact(std::uint64_t value, bool numeric) {
        return numeric ? __builtin_bswap64(value) : value;
    }

    void seal(Segments& segments);

    Node open_;
    std::vector<std::uint8_t> bytes_;
    std::size_t used_ = 0;
    Time last_end_ = 0;
    std::uint64_t size_ = 0;
    /// Nodes without a parent yet, from the leaves up.
    std::vector<std::vector<Node>> levels_;
    bool numeric_;
};

[[gnu::always_inline]] inline void Lane::append(const Item& item, Segments& segments) {
    if (bytes_.size() < used_ + longest_item) bytes_.resize(2 * used_ + longest_item);
    const bool has_weight = (item.weight | item.depth) != 0;
    const bool has_more = (item.first | item.second) != 0 || has_weight;
    const auto before = static_cast<std::uint64_t>(open_.count == 0 ? 0 : last_end_);
    std::uint8_t* out = put_number(bytes_.data() + used_, static_cast<std::uint64_t>(item.begin) - before);
    out = put_number(out, item.duration() << 1 | has_more);
    out = put_number(out, compact(item.value, numeric_));
    if (has_more) out = put_number(put_number(out, item.first << 1 | has_weight), item.second);
    if (has_weight) out = put_number(put_number(out, item.weight), item.depth);
    used_ = out - bytes_.data();
    last_end_ = item.end;
    ++size_;
    open_.add(Node::of(item, numeric_), numeric_);
    if (open_.count == leaf_size) seal(segments);
}

/// Goes through the items of a lane that touch a range of time, both ends included.
class Cursor {
public:
    Cursor(const Lane& lane, Time from, Time to);

    /// Null at the end.
    const Item* get() const { return next_ < count_ ? &items_[next_] : nullptr; }
    void advance() {
        if (++next_ >= count_) fill();
    }

private:
    void fill();

    const Lane* lane_;
    Time from_;
    Time to_;
    /// The next to visit is last.
    std::vector<Node> waiting_;
    Lane::Leaf items_;
    std::size_t next_ = 0;
    std::size_t count_ = 0;
};

}  // namespace braid::store
