#pragma once

#include "store/index.hpp"

namespace braid::view {

using timeline::Time;

/// Whether `text` has `wanted` in it, in either case of ASCII's letters.
bool contains(std::string_view text, std::string_view wanted);

/// A set of the names that labels have.
class Matches {
public:
    void add(std::uint32_t name);

    bool has(const store::Item& item) const {
        const std::uint32_t name = store::name_of(item.value);
        return (bits_ & store::name_bit(name)) && name < names_.size() && names_[name];
    }
    bool may_be_in(const store::Node& node) const { return (bits_ & node.labels.names) != 0; }

private:
    std::vector<bool> names_;
    std::uint64_t bits_ = 0;
};

/// The items whose names contain some text, and the turns on a CPU of the threads whose `NAME TID` does. No
/// text matches nothing.
class Wanted {
public:
    Wanted(const store::Index& index, std::string_view text);

    const Matches& on(const store::Track& track) const {
        return track.has_names() ? names_ : track.kind == store::TrackKind::schedule ? threads_ : none_;
    }
    std::uint64_t items() const { return items_; }

private:
    Matches names_;
    Matches threads_;
    Matches none_;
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
std::optional<Place> find_match(const store::Index& index, const Wanted& wanted, const Place& start,
                                bool backward);

}  // namespace braid::view
