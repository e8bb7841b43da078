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
        std::optional<Time> duration;
    };

    /// It serves one reading of `selection`.
    ChosenEvents(const query::Selection& selection, bool wants_places);

    /// The result and `places` last until the next call.
    std::span<const Event* const> choose(const query::Batch& batch);
    /// One for each event, if they are wanted.
    std::span<const Place> places() const { return places_; }

private:
    enum class Use : std::uint8_t { undecided, skip, analyse, analyse_and_keep_end };

    Use decide(const timeline::EventClass& event_class);
    void add(const Event& event, bool is_chosen, Use use);

    void span_end(const Thread& thread, const Span& span, const Event* event) override;

    const timeline::Filter& filter_;
    bool wants_places_;
    bool shows_switches_ = false;
    Names names_;
    Analyser analyser_;
    /// By class index.
    std::vector<Use> uses_;
    std::vector<const Event*> events_;
    std::vector<Place> places_;
    /// What the event being analysed has ended.
    bool ends_chosen_span_ = false;
    std::optional<Time> duration_;
};

}  // namespace braid::analysis
