#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "analysis/activity.hpp"
#include "analysis/report/distribution.hpp"
#include "timeline/summary.hpp"

namespace braid::analysis {

/// By State.
using StateTimes = std::array<Time, 4>;

/// One occurrence of a span.
struct Instance {
    Span span;
    /// For an async span, the one that ended it.
    std::uint32_t thread = 0;
    /// Of all spans of its name.
    Time median = 0;
};

/// All spans, or all system calls, of one name.
struct SpanTotals {
    const Name* name = nullptr;
    Span::Kind kind = Span::Kind::scope;
    /// Of those that finished.
    Distribution durations;
    /// Time inside itself, as in recursion, counts once.
    Time total = 0;
    Time self = 0;
    std::uint64_t unfinished = 0;
    /// System calls that returned an error.
    std::uint64_t errors = 0;
    /// The longest first.
    std::vector<Instance> longest;
};

struct ThreadTotals {
    const Thread* thread = nullptr;
    StateTimes states{};
    std::uint64_t wake_ups = 0;
    Time longest_wake_up = 0;
    Time longest_wake_up_at = 0;
};

/// In instructions, or in a sampled event's periods.
struct FunctionTotals {
    const Name* name = nullptr;
    std::uint64_t self = 0;
    std::uint64_t total = 0;
    /// Calls, or samples in the function itself.
    std::uint64_t count = 0;
    std::uint64_t last_sample = 0;
};

struct Profile {
    std::uint64_t weight = 0;
    std::uint64_t count = 0;
    /// By the name's index; the name is null where there is none.
    std::vector<FunctionTotals> functions;

    FunctionTotals& of(const Name& name);
};

/// Adds up a trace. It refers to the Analyser's names and threads.
class Statistics final : public Sink {
public:
    explicit Statistics(std::size_t slowest_count) : slowest_count_(slowest_count) {}

    /// Whether the event being analysed counts. A span counts if its beginning does, and states always do.
    bool is_selected = true;

    std::deque<SpanTotals> spans;
    /// By index.
    std::vector<ThreadTotals> threads;
    Distribution wake_up_latency;
    /// By the sampled event's name.
    std::map<std::string, Profile> sampled;
    Profile decoded;
    timeline::LossCount lost;
    std::uint64_t instruction_trace_gaps = 0;

    /// Those most worth explaining, of which no two overlap on one thread. The measure is how far one exceeds
    /// the median of its name, or its self time if that is more: `main` is long, but that is no news.
    /// What has under a hundredth of the largest measure is left out.
    std::vector<Instance> slowest() const;

    void describe(const Thread& thread) override;
    void span_begin(const Thread& thread, Span& span, const Event& event) override;
    void span_end(const Thread& thread, const Span& span, const Event* event) override;
    void name_call(const Name& numbered, const Name& named) override;
    void state(const Thread& thread, const StateInterval& interval) override;
    void sample(const Thread& thread, const Sample& sample, const Event& event) override;
    void instant(const Thread& thread, const Name& name, const Event& event) override;
    void loss(const Thread& thread, const Event& event) override;

private:
    SpanTotals& totals_of(const Span& span);
    std::uint64_t& covered(const Thread& thread, const Span& span);
    std::uint64_t cover(const Thread& thread, const Span& span, std::uint64_t amount);

    std::size_t slowest_count_;
    /// By name and kind.
    std::vector<std::array<SpanTotals*, 5>> span_index_;
    /// By thread, stack and name: how much the outermost finished spans have covered so far. A table of every
    /// thread and name would be quicker, but outgrows the trace.
    std::unordered_map<std::uint64_t, std::uint64_t> covered_;
    std::array<std::pair<const std::uint64_t, std::uint64_t>*, 4096> recently_covered_{};
};

}  // namespace braid::analysis
