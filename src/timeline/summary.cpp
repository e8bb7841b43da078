#include "timeline/summary.hpp"

#include <algorithm>

#include "base/quantity.hpp"
#include "timeline/bundle.hpp"
#include "timeline/meaning.hpp"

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
    throttles += other.throttles;
    first = std::min(first, other.first);
    last = std::max(last, other.last);
}

void Summary::add(std::span<const Event> batch) {
    // In locals, which the compiler can keep in registers.
    Time earliest = first;
    Time latest = last;
    std::uint64_t counted = 0;
    for (const Event& event : batch) {
        const EventClass& event_class = *event.event_class;
        counted += !event_class.is_derived;
        if (event_class.role == Role::lost) lost.add(event);
        if (event_class.is_derived) {
            throttles += event_class.meaning->is<meaning::Throttle>();
            if (event_class.role == Role::bundle) counted += bundle_of(event).counted_events();
        }

        if (event_class.role == Role::bookkeeping || event.time == no_time) continue;
        earliest = std::min(earliest, event.time);
        latest = std::max(latest, event.time);
    }
    first = earliest;
    last = latest;
    events += counted;
}

}  // namespace braid::timeline
