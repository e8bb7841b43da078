#pragma once

#include "analysis/analyser.hpp"

namespace braid::analysis {

/// For the outputs that list events: those that a filter chooses, and the ends of the spans whose beginnings
/// it chooses. An end has no fields of its own to pass `--where` with, but `-e` must still match its name.
class ChosenEvents final : private Sink {
public:
    /// Where an event stands among the spans of its thread.
    struct Place {
        /// How many enclose it.
        std::size_t depth = 0;
        /// For the end of a span that is measured, or for how long a thread that is switched in was off.
        /// Otherwise it is `no_time`.
        Time duration = timeline::no_time;
    };

    /// It serves one reading of `selection`.
    ChosenEvents(const query::Selection& selection, bool wants_places);

    /// Bundles are left out unless they have rows. The result and `places` last until the next call.
    std::span<const Event* const> choose(const query::Batch& batch);
    /// One for each event.
    std::span<const Place> places() const { return std::span(places_).first(count_); }

private:
    enum class Use : std::uint8_t { skip, analyse, analyse_and_keep_end, switch_record, bundle };

    Use decide(const timeline::EventClass& event_class) const;
    void add(const Event& event, bool is_chosen, Use use);

    void span_begin(const Thread& thread, Span& span, const Event& event) override;
    void span_end(const Thread& thread, const Span& span, const Event* event) override;

    void span_late_end(const Thread& thread, const Span& span, const Event& event) override {
        span_end(thread, span, &event);
    }

    const timeline::Catalog& catalog_;
    const timeline::Filter& filter_;
    bool wants_places_;
    bool needs_tracepoints_ = false;
    Names names_;
    Analyser analyser_;
    /// By class index.
    std::vector<Use> uses_;
    timeline::MeaningSet used_ = 0;
    bool has_analysed_ = false;

    std::vector<const Event*> events_;
    std::vector<Place> places_;
    /// How many of both are in use.
    std::size_t count_ = 0;
    /// What the event being analysed has begun or ended.
    std::size_t begun_count_ = 0;
    bool ends_chosen_span_ = false;
    Time duration_ = timeline::no_time;
};

}  // namespace braid::analysis
