#include "timeline/reader.hpp"

#include <algorithm>

#include "base/mapping_watch.hpp"

namespace braid::timeline {
namespace {

/// How many files each batch looks at for a cut: all of a small trace, at little cost in a large one.
constexpr std::size_t files_per_batch = 4;

}  // namespace

void Reader::seek(Time from, Time to) {
    check_mappings();
    stream_->seek(from);
    from_ = from;
    to_ = to;
    finished_ = false;
}

inline void Reader::name_thread(Event& event) {
    if (event.tid == no_id) return;
    NamedThread& recent = recent_names_[static_cast<std::uint32_t>(event.tid) % recent_names_.size()];
    if (recent.tid != event.tid) [[unlikely]] {
        const auto found = names_.find(event.tid);
        recent = {event.tid, found == names_.end() ? nullptr : found->second};
    }
    if (!event.thread_name) {
        event.thread_name = recent.name;
    } else if (event.thread_name != recent.name) {
        names_[event.tid] = recent.name = event.thread_name;
    }
}

std::span<const Event> Reader::next() {
    while (!finished_) {
        std::span<Event> events = stream_->next();
        check_mappings(files_per_batch);
        finished_ = events.empty();
        for (Event& event : events) {
            name_thread(event);
        }
        if (from_ != no_time || to_ != end_of_time) {
            // In a damaged stream, one late event does not mean that all the rest are.
            finished_ = std::ranges::all_of(events, [&](const Event& event) { return event.time > to_; });
            const auto outside = [&](const Event& event) { return event.time < from_ || event.time > to_; };
            events = events.first(events.size() - std::ranges::remove_if(events, outside).size());
        }
        if (!events.empty()) return events;
    }
    check_mappings();
    return {};
}

Time Reader::find_start() {
    seek(no_time);
    Time start = no_time;
    for (std::span<const Event> events; start == no_time && !(events = next()).empty();) {
        const auto first = std::ranges::find_if(events, [](const Event& event) {
            return event.time != no_time && event.event_class->role != Role::bookkeeping;
        });
        if (first != events.end()) start = first->time;
    }
    seek(no_time);
    return start;
}

}  // namespace braid::timeline
