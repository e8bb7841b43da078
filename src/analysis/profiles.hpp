#pragma once

#include <deque>
#include <optional>

#include "analysis/activity.hpp"
#include "analysis/sample_slices.hpp"

namespace braid::analysis {

inline CallTree::Outcome outcome_of(const Span& span) {
    using enum CallTree::Outcome;
    return !span.is_chosen ? not_chosen : span.unfinished ? unfinished : finished;
}

/// Sums the spans, decoded calls, samples and waits of a reading into call trees, whose names are those of
/// `names`. Where paths are kept, each starts with the name of its thread.
class Profiles : public Sink {
public:
    struct Sampled {
        const Name* event;
        CallTree tree;
        bool is_tracepoint;
    };

    Profiles(Names& names, CallTree::Detail detail)
        : spans(detail), calls(detail), waits(detail), names_(names), detail_(detail) {}

    /// Samples come only between these calls. They are summed on other cores, so `sampled` waits for the
    /// second.
    void begin_samples(Jobs& jobs) { samples_.emplace(jobs, detail_); }
    void end_samples();

    /// Scopes and instrumented functions.
    CallTree spans;
    CallTree calls;
    /// Time blocked or off CPU, by the stack that it began in.
    CallTree waits;
    /// In the order of their first samples.
    std::deque<Sampled> sampled;

    /// The path in `tree` for a thread that has `name` at the moment.
    std::uint32_t root_of(CallTree& tree, const Thread& thread, const std::string* name);

    void forget(const Thread& thread) override;
    void span_begin(const Thread& thread, Span& span, const Event& event) override;
    void span_end(const Thread& thread, const Span& span, const Event* event) override;
    /// They must have no instants.
    void rows(const Thread& thread, const Rows& rows, const Event& event) override;
    void span_late_end(const Thread& thread, const Span& span, const Event& event) override;
    void state(const Thread& thread, const StateInterval& interval) override;
    void sample(const Thread& thread, const Sample& sample, const Event& event) override;

private:
    struct Stacks {
        CallTree::Stack spans;
        CallTree::Stack calls;
    };

    std::pair<CallTree&, CallTree::Stack&> place_for(const Thread& thread, bool is_call, const Event& event);
    std::uint32_t root_name(const Thread& thread, const std::string* name);

    Names& names_;

    CallTree::Detail detail_;
    /// By slot.
    std::vector<Stacks> stacks_;
    /// Places in `sampled`, by the index of the event's name.
    std::vector<std::optional<std::uint32_t>> trees_;
    std::optional<SampleSlices> samples_;
};

}  // namespace braid::analysis
