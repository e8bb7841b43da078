#include "timeline/alignment.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace braid::timeline {
namespace {

using Quality = Alignment::Quality;

/// Sources whose wall clocks disagree by more than this about when they booted did not share a boot.
constexpr Time boot_tolerance = 2'000'000'000;
/// Tracers read the wall clock once, to about this precision.
constexpr Time wall_clock_precision = 1000;
/// The clocks that sources from one boot can share, the best first.
constexpr ClockId boot_clocks[] = {ClockId::monotonic_raw, ClockId::monotonic, ClockId::boottime,
                                   ClockId::tai, ClockId::scheduler};

std::optional<ClockLink> link_to(const ClockInfo& clock, ClockId id) {
    const auto found = std::ranges::find(clock.links, id, &ClockLink::clock);
    if (found != clock.links.end() && !found->samples.empty()) return *found;
    if (clock.id == id) return ClockLink{id, {{}}};
    return std::nullopt;
}

Time time_between(Time left, Time right) {
    const __int128_t difference = __int128_t{std::max(left, right)} - std::min(left, right);
    return static_cast<Time>(std::min<__int128_t>(difference, end_of_time / 4));
}

ClockMap through(const ClockLink& from, const ClockLink& to) {
    return ClockMap(from.samples).then(ClockMap(to.samples).inverse());
}

Alignment bounded(Time bound, ClockId id, ClockMap map) {
    return {.quality = bound == 0 ? Quality::exact : Quality::estimated,
            .bound = bound,
            .explanation = "through " + std::string(clock_name(id)),
            .map = std::move(map)};
}

/// Relates a source to one that is already on the timeline.
class ClockPair {
public:
    ClockPair(const SourceClock& source, const SourceClock& anchor)
        : source_(source),
          anchor_(anchor),
          own_wall_(link_to(source.clock, ClockId::realtime)),
          anchor_wall_(link_to(anchor.clock, ClockId::realtime)),
          same_boot_(compare(source.clock.boot_id, anchor.clock.boot_id)),
          same_host_(compare(source.clock.hostname, anchor.clock.hostname)) {}

    std::optional<Alignment> by_boot_clock() const {
        if (!same_boot_.value_or(same_host_.value_or(true))) return std::nullopt;
        for (const ClockId id : boot_clocks) {
            const auto own = link_to(source_.clock, id);
            const auto other = link_to(anchor_.clock, id);
            if (!own || !other) continue;
            if (auto result = by_links(*own, *other)) return result;
        }
        return std::nullopt;
    }

    std::optional<Alignment> by_wall_clock() const {
        if (!own_wall_ || !anchor_wall_) return std::nullopt;
        Alignment result = bounded(
            std::max(own_wall_->uncertainty + anchor_wall_->uncertainty, wall_clock_precision),
            ClockId::realtime, both_on_wall_clock() ? ClockMap() : through(*own_wall_, *anchor_wall_));
        if (both_on_wall_clock()) result.bound += largest_drift(*own_wall_) + largest_drift(*anchor_wall_);
        if (same_boot_ == true || same_host_ == true) return result;
        result.quality = Quality::unknown;
        result.explanation = "placed by the wall clock, which may be another machine's";
        result.warning = source_.path + " is aligned with " + anchor_.path +
                         " only as well as their machines' wall clocks agreed; correct it with --offset";
        return result;
    }

private:
    static std::optional<bool> compare(const std::string& left, const std::string& right) {
        return left.empty() || right.empty() ? std::nullopt : std::optional(left == right);
    }

    static Time largest_drift(const ClockLink& link) {
        Time drift = 0;
        for (const ClockSample& sample : link.samples) {
            drift = std::max(drift, time_between(sample.from, sample.to));
        }
        return drift;
    }

    bool both_on_wall_clock() const {
        return source_.clock.id == ClockId::realtime && anchor_.clock.id == ClockId::realtime;
    }

    std::optional<Alignment> by_links(const ClockLink& own, const ClockLink& other) const {
        const ClockMap map = through(own, other);
        const bool has_walls = own_wall_ && anchor_wall_;
        Time disagreement = 0;
        if (has_walls) {
            const Time moment = own_wall_->samples.front().from;
            disagreement = time_between(map(moment), through(*own_wall_, *anchor_wall_)(moment));
            if (disagreement > boot_tolerance && same_boot_ != true) return std::nullopt;
        }
        // Recordings made one after the other are better left alone than extrapolated.
        if (own.samples.size() > 1 && other.samples.size() > 1 && has_walls &&
            (own.samples.front().to > other.samples.back().to ||
             other.samples.front().to > own.samples.back().to)) {
            return std::nullopt;
        }
        // Traces that give wall-clock times keep them, as they do in other readers.
        if (both_on_wall_clock() && own.samples.size() == 1 && other.samples.size() == 1 &&
            disagreement <= boot_tolerance) {
            Alignment result = bounded(disagreement, ClockId::realtime, ClockMap());
            result.explanation += ", checked against " + std::string(clock_name(own.clock));
            return result;
        }

        Alignment result = bounded(own.uncertainty + other.uncertainty, own.clock, map);
        if (same_boot_ == true || has_walls) return result;
        // Every perf.data and trace.dat has the scheduler's clock, so that alone suggests nothing.
        if (own.clock == ClockId::scheduler && same_host_ != true) return std::nullopt;
        result.explanation += ", if both are from one boot";
        result.warning = source_.path + " and " + anchor_.path +
                         " are taken to be from one boot of one machine; if not, use --offset";
        return result;
    }

    const SourceClock& source_;
    const SourceClock& anchor_;
    std::optional<ClockLink> own_wall_;
    std::optional<ClockLink> anchor_wall_;
    std::optional<bool> same_boot_;
    std::optional<bool> same_host_;
};

struct Bounds {
    __int128_t begin = 0;
    __int128_t end = 0;
};

constexpr Bounds all_time = {-(__int128_t{1} << 80), __int128_t{1} << 80};

/// The intervals of sources. Those of similar length are kept together, so a search knows how early one that
/// it wants can begin.
class IntervalIndex {
public:
    void add(Bounds interval, std::size_t source) {
        const auto length = static_cast<std::uint64_t>(interval.end - interval.begin);
        by_length_[std::bit_width(length)].emplace(interval.begin, Entry{interval.end, source});
    }

    /// Appends the sources that overlap `wanted`, and forgets those that it finds placed.
    void find(Bounds wanted, const std::vector<bool>& is_placed, std::vector<std::size_t>& found) {
        for (auto& [bits, entries] : by_length_) {
            auto entry = entries.lower_bound(wanted.begin - (__int128_t{1} << bits));
            while (entry != entries.end() && entry->first <= wanted.end) {
                const auto [end, source] = entry->second;
                if (!is_placed[source] && end >= wanted.begin) found.push_back(source);
                entry = is_placed[source] ? entries.erase(entry) : std::next(entry);
            }
        }
    }

private:
    struct Entry {
        __int128_t end;
        std::size_t source;
    };

    std::map<unsigned, std::multimap<__int128_t, Entry>> by_length_;
};

/// Finds the sources that `ClockPair::by_boot_clock` may relate to an anchor, without trying every pair.
class BootClockIndex {
public:
    BootClockIndex(const std::vector<SourceClock>& sources, const std::vector<bool>& is_placed)
        : is_placed_(is_placed) {
        for (std::size_t index = 0; index < sources.size(); ++index) {
            const ClockInfo& clock = sources[index].clock;
            const bool has_boot = !clock.boot_id.empty();
            for (const Link& link : links_of(clock)) {
                if (has_boot) groups_[{link.id, Match::boot, true, clock.boot_id}].add(link, index);
                groups_[{link.id, Match::host, has_boot, clock.hostname}].add(link, index);
                groups_[{link.id, Match::any, has_boot, ""}].add(link, index);
            }
        }
    }

    /// Those that are not yet placed, in order.
    std::vector<std::size_t> candidates(const ClockInfo& anchor) {
        std::vector<std::size_t> found;
        for (const Link& link : links_of(anchor)) {
            if (!anchor.boot_id.empty()) search(link, Match::boot, true, anchor.boot_id, found);
            // Host names count only where one of the two lacks a boot ID.
            for (const bool has_boot : {false, true}) {
                if (has_boot && !anchor.boot_id.empty()) continue;
                if (!anchor.hostname.empty()) search(link, Match::host, has_boot, anchor.hostname, found);
                search(link, anchor.hostname.empty() ? Match::any : Match::host, has_boot, "", found);
            }
        }
        std::ranges::sort(found);
        found.erase(std::ranges::unique(found).begin(), found.end());
        return found;
    }

private:
    enum class Match : std::uint8_t { boot, host, any };

    struct Link {
        ClockId id = ClockId::other;
        /// When this clock read zero, by the wall clock.
        std::optional<__int128_t> boot_time;
        /// Its first and last readings, if it has several.
        std::optional<Bounds> readings;
    };

    struct Group {
        IntervalIndex without_wall_clock;
        IntervalIndex read_once_by_boot_time;
        IntervalIndex sampled_by_boot_time;
        IntervalIndex sampled_by_readings;

        void add(const Link& link, std::size_t source) {
            if (!link.boot_time) return without_wall_clock.add({}, source);
            (link.readings ? sampled_by_boot_time : read_once_by_boot_time)
                .add({*link.boot_time, *link.boot_time}, source);
            if (link.readings) sampled_by_readings.add(*link.readings, source);
        }
    };

    static std::vector<Link> links_of(const ClockInfo& clock) {
        const auto wall = link_to(clock, ClockId::realtime);
        const ClockMap to_wall = wall ? ClockMap(wall->samples) : ClockMap();
        std::vector<Link> links;
        for (const ClockId id : boot_clocks) {
            const auto found = link_to(clock, id);
            if (!found) continue;
            const ClockSample& first = found->samples.front();
            Link& link = links.emplace_back(Link{id});
            if (wall) link.boot_time = __int128_t{to_wall(first.from)} - first.to;
            if (found->samples.size() > 1)
                link.readings = Bounds{first.to, std::max(first.to, found->samples.back().to)};
        }
        return links;
    }

    void search(const Link& anchor, Match match, bool has_boot, std::string_view name,
                std::vector<std::size_t>& found) {
        const auto entry = groups_.find({anchor.id, match, has_boot, name});
        if (entry == groups_.end()) return;
        Group& group = entry->second;
        if (anchor.id == ClockId::scheduler && name.empty()) {
            // Without a name in common, only two wall clocks can confirm the scheduler's.
            if (!anchor.boot_time) return;
        } else {
            group.without_wall_clock.find(all_time, is_placed_, found);
        }
        // ClockPair compares at another moment, and the clocks drift in between.
        constexpr Time reach = boot_tolerance + boot_tolerance / 8;
        const Bounds boot_times = match == Match::boot || !anchor.boot_time
                                      ? all_time
                                      : Bounds{*anchor.boot_time - reach, *anchor.boot_time + reach};
        group.read_once_by_boot_time.find(boot_times, is_placed_, found);
        if (anchor.boot_time && anchor.readings) {
            group.sampled_by_readings.find(*anchor.readings, is_placed_, found);
        } else {
            group.sampled_by_boot_time.find(boot_times, is_placed_, found);
        }
    }

    const std::vector<bool>& is_placed_;
    /// By clock, by what its members have in common, by whether they have a boot ID, and by that ID or name.
    std::map<std::tuple<ClockId, Match, bool, std::string_view>, Group> groups_;
};

/// A map gains the samples of each anchor before it, which adds up along a chain of overlapping recordings.
ClockMap trimmed(const ClockMap& map, const ClockInfo& clock) {
    const auto sampled =
        std::ranges::find_if(clock.links, [](auto& link) { return link.samples.size() > 1; });
    return sampled == clock.links.end()
               ? map
               : map.around(sampled->samples.front().from, sampled->samples.back().from);
}

int knowledge(const SourceClock& source) {
    const ClockInfo& clock = source.clock;
    const bool sampled = std::ranges::any_of(clock.links, [](auto& link) { return link.samples.size() > 1; });
    return sampled * 4 + (clock.id == ClockId::realtime) * 2 + (clock.id != ClockId::other);
}

Alignment unaligned(const SourceClock& source, const SourceClock& reference) {
    const std::string& remedy = source.clock.remedy.empty() ? reference.clock.remedy : source.clock.remedy;
    return {.explanation = "no clock in common; its times are as recorded",
            .warning = "the alignment of " + source.path + " with " + reference.path +
                       " is unknown, since they are not known to share a clock; " +
                       (remedy.empty() ? "" : remedy + ", or ") + "give --offset " + source.path +
                       "=DURATION"};
}

}  // namespace

std::string_view quality_name(Quality quality) {
    constexpr std::string_view names[] = {"exact", "estimated", "manual", "unknown"};
    return names[static_cast<std::size_t>(quality)];
}

std::vector<Alignment> align_clocks(const std::vector<SourceClock>& sources) {
    std::vector<Alignment> results(sources.size());
    if (sources.empty()) return results;
    const auto reference =
        static_cast<std::size_t>(std::ranges::max_element(sources, {}, knowledge) - sources.begin());
    results[reference] = {.quality = Quality::exact, .explanation = "its clock is the timeline's"};
    std::vector<std::size_t> placed{reference};
    std::vector<bool> is_placed(sources.size());
    is_placed[reference] = true;

    const auto place = [&](std::size_t index, std::size_t anchor, std::optional<Alignment> found) {
        if (!found) return;
        found->map = trimmed(found->map.then(results[anchor].map), sources[index].clock);
        found->bound += results[anchor].bound;
        found->quality = std::max(found->quality, results[anchor].quality);
        results[index] = std::move(*found);
        placed.push_back(index);
        is_placed[index] = true;
    };
    BootClockIndex boot_clock_index(sources, is_placed);
    std::optional<std::size_t> wall_anchor;
    std::size_t next_by_wall = 0;
    // A source may be a bridge to others. The wall clock is tried only when nothing better is left.
    for (std::size_t spread = 0; spread < placed.size();) {
        const std::size_t anchor = placed[spread++];
        if (!wall_anchor && link_to(sources[anchor].clock, ClockId::realtime)) wall_anchor = anchor;
        for (const std::size_t index : boot_clock_index.candidates(sources[anchor].clock)) {
            place(index, anchor, ClockPair(sources[index], sources[anchor]).by_boot_clock());
        }
        while (wall_anchor && spread == placed.size() && next_by_wall < sources.size()) {
            const std::size_t index = next_by_wall++;
            if (!is_placed[index])
                place(index, *wall_anchor, ClockPair(sources[index], sources[*wall_anchor]).by_wall_clock());
        }
    }
    for (std::size_t index = 0; index < sources.size(); ++index) {
        if (!is_placed[index]) results[index] = unaligned(sources[index], sources[reference]);
    }
    return results;
}

}  // namespace braid::timeline
