#include "abi/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

namespace braid::abi {
namespace {

using Breaks = std::vector<Break>;

constexpr std::size_t missing = SIZE_MAX;

std::span<const Event> named(const Interface& interface, const std::string& name) {
    return std::ranges::equal_range(interface.events, name, {}, &Event::name);
}

/// Spells a type whose size depends on the machine as the integer that it is there.
std::string on_machine(std::string type, unsigned word_size) {
    for (const std::string_view word : {"ulong", "long", "ptr"}) {
        const std::size_t place = type.find(word);
        if (place != std::string::npos)
            type.replace(place, word.size(), integer_type(8 * word_size, word == "long"));
    }
    return type;
}

std::string without_sizes(std::string type) {
    std::erase_if(type, [](char letter) { return letter >= '0' && letter <= '9'; });
    return type;
}

std::string describe_values(const Enumerator& enumerator) {
    return to_string(enumerator.lowest) +
           (enumerator.highest == enumerator.lowest ? "" : " to " + to_string(enumerator.highest));
}

/// Compares one event with one later version of it.
class Comparison {
public:
    Comparison(const Event& older, const Event& newer, unsigned word_size)
        : older_(older), newer_(newer), word_size_(word_size) {}

    Breaks find_breaks(bool all_stable) {
        if (!all_stable && older_.stable && !newer_.stable)
            add("", "promise withdrawn", "it is no longer declared with BRAID_EVENT_ABI");
        const std::vector<std::size_t> places = match_fields();
        check_order(places);
        for (std::size_t index = 0; index < places.size(); ++index) {
            if (places[index] != missing) compare_fields(older_.fields[index], newer_.fields[places[index]]);
        }
        // Most breaks move every later field, which is not worth saying again.
        for (std::size_t index = 0; breaks_.empty() && index < places.size(); ++index) {
            const Field& before = older_.fields[index];
            const Field& after = newer_.fields[places[index]];
            if (before.offset && after.offset && before.slot != after.slot)
                add(before.name, "retyped",
                    fmt::format("from {} to {}", before.slot.empty() ? "in place" : before.slot,
                                after.slot.empty() ? "in place" : after.slot));
            else if (before.offset && after.offset && before.offset != after.offset)
                add(before.name, "moved", fmt::format("from offset {} to {}", *before.offset, *after.offset));
        }
        return std::move(breaks_);
    }

private:
    void add(const std::string& field, const char* rule, std::string detail) {
        breaks_.push_back({older_.name, field, rule, std::move(detail)});
    }

    /// Where each older field is now. One whose name is gone was renamed if a new name stands in its place.
    std::vector<std::size_t> match_fields() {
        std::multimap<std::string_view, std::size_t> unmatched;
        for (std::size_t index = 0; index < newer_.fields.size(); ++index) {
            unmatched.emplace(newer_.fields[index].name, index);
        }
        std::vector<std::size_t> places(older_.fields.size(), missing);
        is_new_.assign(newer_.fields.size(), true);
        for (std::size_t index = 0; index < places.size(); ++index) {
            const auto found = unmatched.lower_bound(older_.fields[index].name);
            if (found == unmatched.end() || found->first != older_.fields[index].name) continue;
            is_new_[places[index] = found->second] = false;
            unmatched.erase(found);
        }
        for (std::size_t index = 0, next = 0; index < places.size(); ++index) {
            const Field& field = older_.fields[index];
            if (places[index] == missing && next < is_new_.size() && is_new_[next]) {
                is_new_[places[index] = next] = false;
                add(field.name, "renamed", "to " + newer_.fields[next].name);
            }
            if (places[index] == missing) {
                add(field.name, "removed", "it was " + field.type);
            } else {
                next = places[index] + 1;
            }
        }
        return places;
    }

    void check_order(const std::vector<std::size_t>& places) {
        std::size_t furthest = missing;
        for (std::size_t index = 0; index < places.size(); ++index) {
            const std::size_t place = places[index];
            if (place == missing) continue;
            const std::string& name = older_.fields[index].name;
            if (furthest != missing && place < furthest) {
                add(name, "reordered", "it now comes before " + newer_.fields[furthest].name);
            } else {
                furthest = place;
            }
            if (place > 0 && is_new_[place - 1])
                add(name, "reordered",
                    newer_.fields[place - 1].name + " was inserted before it, not appended");
        }
    }

    void compare_fields(const Field& before, const Field& after) {
        const std::string type_before = on_machine(before.type, word_size_);
        const std::string type_after = on_machine(after.type, word_size_);
        // A trace cannot tell `ptr` from `ulong`, but two binaries can.
        const bool both_native = type_before != before.type && type_after != after.type;
        if (both_native ? before.type != after.type : type_before != type_after) {
            const bool same_kind =
                type_before != type_after && without_sizes(type_before) == without_sizes(type_after);
            add(before.name, same_kind ? "resized" : "retyped", "from " + before.type + " to " + after.type);
        }
        // A tracepoint without labels does not say what its values mean, and neither does a trace of it.
        if (after.offset && after.enumerators.empty()) return;
        std::multimap<std::string_view, const Enumerator*> labelled;
        for (const Enumerator& enumerator : after.enumerators) {
            labelled.emplace(enumerator.label, &enumerator);
        }
        for (const Enumerator& enumerator : before.enumerators) {
            const auto [first, last] = labelled.equal_range(enumerator.label);
            const std::string was = enumerator.label + " was " + describe_values(enumerator);
            if (first == last) {
                add(before.name, "enumerator removed", was);
            } else if (std::none_of(first, last,
                                    [&](const auto& entry) { return *entry.second == enumerator; })) {
                add(before.name, "enumerator changed",
                    was + " and is now " + describe_values(*first->second));
            }
        }
    }

    const Event& older_;
    const Event& newer_;
    unsigned word_size_;
    std::vector<bool> is_new_;
    Breaks breaks_;
};

/// An event is taken as renamed when just one new name has its fields.
Break explain_absence(const Event& event, const Interface& older, const Interface& newer) {
    std::vector<const Event*> alike;
    for (const Event& other : newer.events) {
        if (!event.fields.empty() && other.fields == event.fields && named(older, other.name).empty())
            alike.push_back(&other);
    }
    if (alike.size() == 1)
        return {event.name, "", "renamed", "it seems to be " + alike.front()->name + " now"};
    return {event.name, "", "removed",
            newer.is_trace ? "or not recorded: a trace may describe only what it holds" : ""};
}

/// The breaks of the one among `candidates` that has the fewest.
template <typename Compare>
Breaks fewest(std::span<const Event> candidates, const Compare& compare) {
    Breaks best = compare(candidates.front());
    for (const Event& candidate : candidates.subspan(1)) {
        if (Breaks breaks = compare(candidate); breaks.size() < best.size()) best = std::move(breaks);
    }
    return best;
}

}  // namespace

Verdict check(const Interface& older, const Interface& newer, bool all_stable) {
    // To promise a machine word is to promise whatever size it has on the newer side's machine.
    const unsigned word_size = newer.word_size   ? newer.word_size
                               : older.word_size ? older.word_size
                                                 : sizeof(long);
    const auto compare = [&](const Event& before, const Event& after) {
        return all_stable || before.stable ? Comparison(before, after, word_size).find_breaks(all_stable)
                                           : Breaks();
    };
    Verdict verdict;
    for (const Event& event : older.events) {
        if (!all_stable && !event.stable) continue;
        ++verdict.checked;
        const std::span<const Event> versions = named(newer, event.name);
        Breaks breaks = versions.empty()
                            ? Breaks{explain_absence(event, older, newer)}
                            : fewest(versions, [&](const Event& after) { return compare(event, after); });
        // Where a name has several layouts, consumers meet each of them, so each must continue an older one.
        const std::span<const Event> earlier = named(older, event.name);
        for (std::size_t index = 0; &event == &earlier.back() && breaks.empty() && index < versions.size();
             ++index) {
            breaks = fewest(earlier, [&](const Event& before) { return compare(before, versions[index]); });
        }
        std::ranges::move(breaks, std::back_inserter(verdict.breaks));
    }
    return verdict;
}

}  // namespace braid::abi
