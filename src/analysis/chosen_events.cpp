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
        use = Use::analyse;
    }
    if (event_class.index >= uses_.size()) uses_.resize(event_class.index + 1);
    return uses_[event_class.index] = use;
}

void ChosenEvents::span_end(const Thread& /*thread*/, const Span& span, const Event* event) {
    if (!event) return;
    ends_chosen_span_ = span.is_chosen;
    if (!span.unfinished && span.kind != Span::Kind::system_call) duration_ = span.duration();
}

inline void ChosenEvents::add(const Event& event, bool is_chosen, Use use) {
    const timeline::Meaning& said = *event.event_class->meaning;
    ends_chosen_span_ = false;
    duration_.reset();
    analyser_.see(event, is_chosen);
    if (!is_chosen && !(ends_chosen_span_ && use == Use::analyse_and_keep_end)) return;
    events_.push_back(&event);
    if (!wants_places_) return;
    const bool begins =
        event.time != timeline::no_time &&
        (said.is<ScopeBegin, FunctionBegin>() || (said.is<DecodedCall>() && !said.as<DecodedCall>().is_end));
    if (said.is<SwitchRecord>() && !said.as<SwitchRecord>().is_out(event))
        duration_ = analyser_.absence_of(*event.thread);
    places_.push_back({analyser_.depth_of(*event.thread) - begins, duration_});
}

std::span<const Event* const> ChosenEvents::choose(const query::Batch& batch) {
    if (!wants_places_ && !filter_.has_condition()) return batch.chosen;
    events_.clear();
    places_.clear();
    const timeline::EventClass* last_class = nullptr;
    Use use = Use::skip;
    batch.for_each([&](const Event& event, bool is_chosen) {
        if (event.event_class != last_class) {
            last_class = event.event_class;
            use = last_class->index < uses_.size() ? uses_[last_class->index] : Use::undecided;
            if (use == Use::undecided) use = decide(*last_class);
        }
        if (use != Use::skip) return add(event, is_chosen, use);
        if (!is_chosen) return;
        events_.push_back(&event);
        if (wants_places_) places_.push_back({analyser_.depth_of(*event.thread)});
    });
    analyser_.apply(batch.changes, false);
    return events_;
}

}  // namespace braid::analysis
