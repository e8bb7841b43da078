#pragma once

#include "view/index.hpp"

namespace braid::view {

/// Whether `text` has `wanted` in it, in either case of ASCII's letters.
bool contains(std::string_view text, std::string_view wanted);

/// The names that contain some text. No text matches nothing.
class Matches {
public:
    Matches() = default;
    Matches(const Index& index, std::string_view text);

    bool has(const Item& item) const {
        return (bits_ & name_bit(name_of(item.value))) && names_[name_of(item.value)];
    }
    bool may_be_in(const Node& node) const { return (bits_ & node.labels.names) != 0; }
    std::uint64_t items() const { return items_; }

private:
    std::vector<bool> names_;
    std::uint64_t bits_ = 0;
    std::uint64_t items_ = 0;
};

/// Where an item is. Searches go in this order.
struct Place {
    Time time = 0;
    std::uint64_t track = 0;
    std::uint64_t lane = 0;
    std::uint64_t number = 0;

    auto operator<=>(const Place&) const = default;
};

/// The nearest match after `start`, or before it. The search goes round at the end of the trace.
std::optional<Place> find_match(const Index& index, const Matches& matches, const Place& start,
                                bool backward);

}  // namespace braid::view
