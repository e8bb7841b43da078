#include "analysis/chosen_events.hpp"

#include <algorithm>

namespace braid::analysis {

using namespace timeline::meaning;

ChosenEvents::ChosenEvents(const query::Selection& selection, bool wants_places)
    : filter_(selection.filter()),
      wants_places_(wants_places),
      analyser_(selection.sources(), names_, *this) {
    shows_switches_ =
        wants_places && std::ranges::any_of(selection.catalog().classes(), [&](const auto& event_class) {
            return event_class.meaning->template is<SwitchRecord>() && filter_.selects(event_class);
        });
}

ChosenEvents::Use ChosenEvents::decide(const timeline::EventClass& event_class) {
    const timeline::Meaning& said = *event_class.meaning;
    const bool is_span =
        said.is<ScopeBegin, ScopeEnd, FunctionBegin, FunctionEnd, AsyncBegin, AsyncEnd, DecodedCall>();
    Use use = Use::skip;
    if (is_span || (filter_.has_condition() && said.is<SystemCallEntry, SystemCallExit>())) {
        use = filter_.selects(event_class) ? Use::analyse_and_keep_end : Use::analyse;
    } else if (shows_switches_ && said.is<SwitchRecord, Switch>()) {
        use = said.is<SwitchRecord>() ? Use::switch_record : Use::analyse;
    }
    if (event_class.index >= uses_.size()) uses_.resize(event_class.index + 1);
    return uses_[event_class.index] = use;
}

void ChosenEvents::span_begin(const Thread& /*thread*/, Span& span, const Event& /*event*/) {
    begun_count_ = span.nests();
}

void ChosenEvents::span_end(const Thread& /*thread*/, const Span& span, const Event* event) {
    if (!event) return;
    ends_chosen_span_ = span.is_chosen;
    if (!span.unfinished && span.kind != Span::Kind::system_call) duration_ = span.duration();
}

inline ChosenEvents::Use ChosenEvents::use_of(const timeline::EventClass& event_class) {
    const Use use = event_class.index < uses_.size() ? uses_[event_class.index] : Use::undecided;
    return use == Use::undecided ? decide(event_class) : use;
}

inline void ChosenEvents::add(const Event& event, bool is_chosen, Use use) {
    ends_chosen_span_ = false;
    duration_ = timeline::no_time;
    begun_count_ = 0;
    analyser_.see(event, is_chosen);
    if (!is_chosen && !(ends_chosen_span_ && use == Use::analyse_and_keep_end)) return;
    if (use == Use::switch_record && !event.event_class->meaning->as<SwitchRecord>().is_out(event))
        duration_ = analyser_.absence_of(*event.thread).value_or(timeline::no_time);
    events_[count_] = &event;
    places_[count_++] = {analyser_.depth_of(*event.thread) - begun_count_, duration_};
}

std::span<const Event* const> ChosenEvents::choose(const query::Batch& batch) {
    if (!wants_places_ && !filter_.has_condition()) return batch.chosen;
    if (events_.size() < batch.events.size()) {
        events_.resize(batch.events.size());
        places_.resize(batch.events.size());
    }
    count_ = 0;
    const auto add_instant = [&](const Event& event) {
        events_[count_] = &event;
        places_[count_++] = {analyser_.depth_of(*event.thread)};
    };
    if (batch.has_only_instants) {
        for (const Event* event : batch.chosen) {
            add_instant(*event);
        }
    } else {
        batch.for_each([&](const Event& event, bool is_chosen) {
            if (const Use use = use_of(*event.event_class); use != Use::skip)
                return add(event, is_chosen, use);
            if (is_chosen) add_instant(event);
        });
    }
    analyser_.apply(batch.changes, false);
    return std::span(events_).first(count_);
}

}  // namespace braid::analysis
