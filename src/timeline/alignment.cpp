#include "timeline/alignment.hpp"

#include <algorithm>

namespace braid::timeline {
namespace {

using Quality = Alignment::Quality;

/// Sources whose wall clocks disagree by more than this about when they booted did not share a boot.
constexpr Time boot_tolerance = 2'000'000'000;
/// Tracers read the wall clock once, to about this precision.
constexpr Time wall_clock_precision = 1000;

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
        for (const ClockId id : {ClockId::monotonic_raw, ClockId::monotonic, ClockId::boottime, ClockId::tai,
                                 ClockId::scheduler}) {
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
        found->map = found->map.then(results[anchor].map);
        found->bound += results[anchor].bound;
        found->quality = std::max(found->quality, results[anchor].quality);
        results[index] = std::move(*found);
        placed.push_back(index);
        is_placed[index] = true;
    };
    // A source may be a bridge to others. The wall clock is tried only when nothing better is left.
    for (std::size_t spread = 0; spread < placed.size();) {
        const std::size_t anchor = placed[spread++];
        for (std::size_t index = 0; index < sources.size(); ++index) {
            if (!is_placed[index])
                place(index, anchor, ClockPair(sources[index], sources[anchor]).by_boot_clock());
        }
        for (std::size_t index = 0; index < sources.size() && spread == placed.size(); ++index) {
            for (std::size_t other = 0; other < spread && !is_placed[index]; ++other) {
                place(index, placed[other],
                      ClockPair(sources[index], sources[placed[other]]).by_wall_clock());
            }
        }
    }
    for (std::size_t index = 0; index < sources.size(); ++index) {
        if (!is_placed[index]) results[index] = unaligned(sources[index], sources[reference]);
    }
    return results;
}

}  // namespace braid::timeline
