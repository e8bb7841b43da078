#include "analysis/chosen_events.hpp"

#include <algorithm>

namespace braid::analysis {

using namespace timeline::meaning;

ChosenEvents::ChosenEvents(const query::Selection& selection, bool wants_places)
    : catalog_(selection.catalog()),
      filter_(selection.filter()),
      wants_places_(wants_places),
      analyser_(selection.sources(), names_, *this) {
    // A tracepoint comes before the record of the same switch, and so gives its time.
    needs_tracepoints_ =
        wants_places && std::ranges::any_of(selection.sources(), &process::Source::has_switch_records);
}

ChosenEvents::Use ChosenEvents::decide(const timeline::EventClass& event_class) const {
    const timeline::Meaning& said = *event_class.meaning;
    if (said.is<Bundled>()) return Use::bundle;
    const bool is_span =

        said.is<ScopeBegin, ScopeEnd, FunctionBegin, FunctionEnd, AsyncBegin, AsyncEnd, DecodedCall>();
    if (is_span || (filter_.has_condition() && said.is<SystemCallEntry, SystemCallExit>()))
        return filter_.selects(event_class) ? Use::analyse_and_keep_end : Use::analyse;
    if (wants_places_ && said.is<SwitchRecord>() && filter_.selects(event_class)) return Use::switch_record;
    if (said.is<TaskEvent>()) return Use::analyse;
    return needs_tracepoints_ && said.is<Switch>() ? Use::analyse : Use::skip;
}

void ChosenEvents::span_begin(const Thread& /*thread*/, Span& span, const Event& /*event*/) {
    begun_count_ = span.nests();
}

void ChosenEvents::span_end(const Thread& /*thread*/, const Span& span, const Event* event) {
    if (!event) return;
    ends_chosen_span_ = span.is_chosen;
    if (!span.unfinished && span.kind != Span::Kind::system_call) duration_ = span.duration();
}

inline void ChosenEvents::add(const Event& event, bool is_chosen, Use use) {
    ends_chosen_span_ = false;
    duration_ = timeline::no_time;
    begun_count_ = 0;
    analyser_.see(event, is_chosen);
    if (use == Use::bundle && bundle_of(event).rows.empty()) return;

    if (!is_chosen && !(ends_chosen_span_ && use == Use::analyse_and_keep_end)) return;
    if (use == Use::switch_record && !event.event_class->meaning->as<SwitchRecord>().is_out(event))
        duration_ = analyser_.absence_of(*event.thread).value_or(timeline::no_time);
    events_[count_] = &event;
    places_[count_++] = {analyser_.depth_of(*event.thread) - begun_count_, duration_};
}

std::span<const Event* const> ChosenEvents::choose(const query::Batch& batch) {
    if (!wants_places_ && !filter_.has_condition() && (!batch.has_bundles() || !filter_.has_globs()))
        return batch.chosen;
    if (events_.size() < batch.events.size()) {
        events_.resize(batch.events.size());
        places_.resize(batch.events.size());
    }
    while (uses_.size() < catalog_.classes().size()) {
        const timeline::EventClass& event_class = catalog_.classes()[uses_.size()];
        if (uses_.emplace_back(decide(event_class)) != Use::skip) used_ |= event_class.meaning->bit();
    }
    const bool has_nothing_to_analyse = (batch.meanings & used_) == 0;
    has_analysed_ |= !has_nothing_to_analyse;
    if (!has_analysed_) {
        // No span has begun, and every place is as it was made.
        count_ = batch.chosen.size();
        analyser_.apply(batch.changes, false);
        return batch.chosen;
    }

    count_ = 0;
    const auto add_instant = [&](const Event& event) {
        events_[count_] = &event;
        places_[count_++] = {analyser_.depth_of(*event.thread)};
    };
    if (has_nothing_to_analyse) {
        for (const Event* event : batch.chosen) {
            add_instant(*event);
        }
    } else {
        batch.for_each([&](const Event& event, bool is_chosen) {
            if (const Use use = uses_[event.event_class->index]; use != Use::skip)
                return add(event, is_chosen, use);
            if (is_chosen) add_instant(event);
        });
    }
    analyser_.apply(batch.changes, false);
    return std::span(events_).first(count_);
}

}  // namespace braid::analysis
