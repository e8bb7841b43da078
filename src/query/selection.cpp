#include "query/selection.hpp"

#include <algorithm>

#include "base/terminal.hpp"
#include "query/watched.hpp"
#include "timeline/merge.hpp"

namespace braid::query {
namespace {

struct SourceGroup {
    const timeline::ClockInfo* first;
    std::string host;
    timeline::Streams streams;
};

/// A container has a host name of its own. A trace that names no host is taken to be from the first.
bool same_machine(const SourceGroup& group, const timeline::ClockInfo& clock) {
    return group.host.empty() || clock.hostname.empty() || group.host == clock.hostname ||
           (!clock.boot_id.empty() && clock.boot_id == group.first->boot_id);
}

}  // namespace

Selection::Selection(formats::Context& context, const std::vector<formats::SourceInfo>& sources,
                     timeline::Streams streams, Parts parts, timeline::Filter& filter, const Range& range)
    : context_(context), filter_(filter) {
    std::vector<SourceGroup> groups;
    bool has_several_hosts = false;
    for (std::size_t index = 0; index < sources.size(); ++index) {
        const timeline::ClockInfo& clock = sources[index].clock;
        on_wall_clock_ |= clock.id == timeline::ClockId::realtime;
        auto group = std::ranges::find_if(groups, [&](const SourceGroup& candidate) {
            return parts == Parts::one || (parts == Parts::per_machine && same_machine(candidate, clock));
        });
        if (group == groups.end()) group = groups.insert(group, {&clock});
        has_several_hosts |= !same_machine(*group, clock);
        if (group->host.empty()) group->host = clock.hostname;
        group->streams.push_back(std::move(streams[index]));
    }
    for (SourceGroup& group : groups) {
        parts_.push_back(
            {has_several_hosts ? "" : group.host,
             timeline::Reader(std::make_unique<Watched>(timeline::merge(std::move(group.streams))))});
        const timeline::Time start = parts_.back().reader.find_start();
        if (start != timeline::no_time && (start_ == timeline::no_time || start < start_)) start_ = start;
    }
    std::tie(from_, to_) = range.on_timeline(start_);
}

void Selection::read(Part& part, const Visitor& visit) {
    part.count = 0;
    part.lost = {};
    part.reader.seek(from_, to_);
    for (std::span<const timeline::Event> events; !(events = part.reader.next()).empty();) {
        const auto selected = filter_.select(events);
        part.count += selected.size();
        for (const timeline::Event* event : selected) {
            if (event->event_class->role == timeline::Role::lost) part.lost.add(*event);
        }
        if (!visit(events, selected)) break;
    }
    throw_if_interrupted();
}

void warn_of_loss(const timeline::LossCount& lost) {
    if (lost.events != 0 || lost.uncounted_gaps != 0)
        print_warning("events lost while recording: " + lost.text() + "; braid:lost shows where");
}

}  // namespace braid::query
