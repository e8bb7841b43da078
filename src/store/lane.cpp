#include "store/lane.hpp"

#include <algorithm>

// An item is three numbers in groups of seven bits: the time since the end of the one before it in its leaf,
// its duration above a bit that says whether `first` and `second` follow, and its value. `first` in turn lies
// above a bit that says whether `weight` and `depth` follow. A leaf's first item counts from 0. Differences
// wrap, so any times can be written.

namespace braid::store {
namespace {

[[gnu::always_inline]] inline std::uint64_t take_number(const std::uint8_t*& in) {
    std::uint64_t number = *in & 0x7f;
    for (unsigned shift = 7; *in++ & 0x80; shift += 7) {
        number |= std::uint64_t{*in & 0x7fU} << shift;
    }
    return number;
}

}  // namespace

void Lane::seal(Segments& segments) {
    Node node = open_;
    node.content = segments.keep(bytes_.data(), used_);
    // Nothing changes until all is stored, so a full disk leaves the lane readable.
    std::size_t level = 0;
    for (; level < levels_.size() && levels_[level].size() == fan_out - 1; ++level) {
        std::array<Node, fan_out> siblings;
        *std::ranges::copy(levels_[level], siblings.begin()).out = node;
        node = {};
        for (const Node& sibling : siblings) {
            node.add(sibling, numeric_);
        }
        node.content = segments.keep(siblings.data(), sizeof siblings);
    }
    if (level == levels_.size()) levels_.emplace_back();
    levels_[level].push_back(node);
    while (level > 0)
        levels_[--level].clear();
    open_ = {};
    used_ = 0;
}

std::vector<Node> Lane::roots() const {
    std::vector<Node> nodes;
    for (std::size_t level = levels_.size(); level-- > 0;) {
        nodes.insert(nodes.end(), levels_[level].begin(), levels_[level].end());
    }
    if (open_.count != 0) nodes.emplace_back(open_).content = bytes_.data();
    return nodes;
}

std::span<const Item> Lane::decode(const Node& leaf, Leaf& items) const {
    const auto* in = static_cast<const std::uint8_t*>(leaf.content);
    const std::span<Item> decoded(items.data(), leaf.count);
    std::uint64_t time = 0;
    for (Item& item : decoded) {
        item.begin = static_cast<Time>(time += take_number(in));
        const std::uint64_t duration = take_number(in);
        item.end = static_cast<Time>(time += duration >> 1);
        item.value = compact(take_number(in), numeric_);
        const std::uint64_t first = duration & 1 ? take_number(in) : 0;
        item.first = first >> 1;
        item.second = duration & 1 ? take_number(in) : 0;
        item.weight = first & 1 ? take_number(in) : 0;
        item.depth = first & 1 ? take_number(in) : 0;
    }
    return decoded;
}

Item Lane::at(std::uint64_t number) const {
    const std::vector<Node> nodes = roots();
    const Node* node = nodes.data();
    while (number >= node->count || !is_leaf(*node)) {
        if (number >= node->count) {
            number -= node++->count;
        } else {
            node = children(*node).data();
        }
    }
    Leaf items;
    return decode(*node, items)[number];
}

Cursor::Cursor(const Lane& lane, Time from, Time to)
    : lane_(&lane), from_(from), to_(to), waiting_(lane.roots()) {
    std::ranges::reverse(waiting_);
    fill();
}

void Cursor::fill() {
    next_ = count_ = 0;
    const auto outside = [this](const auto& part) { return part.end < from_ || part.begin > to_; };
    while (count_ == 0 && !waiting_.empty()) {
        const Node node = waiting_.back();
        waiting_.pop_back();
        if (outside(node)) continue;
        if (!Lane::is_leaf(node)) {
            waiting_.insert(waiting_.end(), Lane::children(node).rbegin(), Lane::children(node).rend());
            continue;
        }
        count_ = lane_->decode(node, items_).size();
        if (node.begin < from_ || node.end > to_)
            count_ = std::remove_if(items_.begin(), items_.begin() + count_, outside) - items_.begin();
    }
}

}  // namespace braid::store
