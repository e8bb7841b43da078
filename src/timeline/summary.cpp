#include "timeline/summary.hpp"

#include <algorithm>

#include "base/quantity.hpp"

namespace braid::timeline {

void LossCount::add(const Event& event) {
    if (const Value count = event.fields()[0]) {
        events += count.as_unsigned();
    } else {
        ++uncounted_gaps;
    }
}

std::string LossCount::text() const {
    if (uncounted_gaps == 0) return format_count(events);
    return (events == 0 ? "" : format_count(events) + ", and ") + "an unknown number in " +
           format_count(uncounted_gaps) + (uncounted_gaps == 1 ? " gap" : " gaps");
}

void Summary::add(const Summary& other) {
    events += other.events;
    lost.events += other.lost.events;
    lost.uncounted_gaps += other.lost.uncounted_gaps;
    first = std::min(first, other.first);
    last = std::max(last, other.last);
    counts.resize(std::max(counts.size(), other.counts.size()));
    std::ranges::transform(other.counts, counts, counts.begin(), std::plus());
}

Summary summarise(Stream& stream, const Catalog& catalog) {
    Summary summary;
    for (std::span<Event> events; !(events = stream.next()).empty();) {
        summary.counts.resize(catalog.classes().size());
        for (const Event& event : events) {
            ++summary.counts[event.event_class->index];
            if (event.event_class->role == Role::lost) summary.lost.add(event);
            if (event.event_class->role == Role::bookkeeping || event.time == no_time) continue;
            summary.first = std::min(summary.first, event.time);
            summary.last = std::max(summary.last, event.time);
        }
    }
    for (std::size_t index = 0; index < summary.counts.size(); ++index) {
        if (!catalog.classes()[index].is_derived()) summary.events += summary.counts[index];
    }
    return summary;
}

}  // namespace braid::timeline
