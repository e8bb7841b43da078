#include "analysis/report/statistics.hpp"

#include <algorithm>
#include <map>

namespace braid::analysis {
namespace {

bool is_error(const Event& exit) {
    const timeline::Value result =
        exit.event_class->meaning->as<timeline::meaning::SystemCallExit>().result.value(exit);
    return result.type().is_integer() && kernel_abi::is_error(result.as_signed());
}

/// The largest first, and then the one that ends first. Bundles bring spans in another order than the merge.
using Rank = std::tuple<Time, Time, std::uint32_t>;

Rank rank_of(Time measure, const Span& span) {
    return {-measure, span.end, ~span.depth};
}

}  // namespace

void Statistics::describe(const Thread& thread) {
    if (thread.index >= threads.size()) threads.resize(thread.index + 1);
    if (!threads[thread.index].thread) threads[thread.index].thread = thread.keep();
}

SpanTotals& Statistics::totals_of(const Name& name, Span::Kind kind) {
    if (name.index >= span_index_.size()) span_index_.resize(name.index + 1);
    SpanTotals*& totals = span_index_[name.index][static_cast<std::size_t>(kind)];
    if (!totals)
        totals = &spans.emplace_back(SpanTotals{&name, kind, static_cast<std::uint32_t>(spans.size())});
    return *totals;
}

void Statistics::span_begin(const Thread& thread, Span& span, const Event& event) {
    profiles.span_begin(thread, span, event);
}

void Statistics::span_end(const Thread& thread, const Span& span, const Event* event) {
    profiles.span_end(thread, span, event);
    if (!span.is_chosen || span.kind == Span::Kind::decoded_call) return;
    SpanTotals& totals = totals_of(*span.name, span.kind);
    const Time duration = span.duration();
    if (!span.nests())
        flat_spans_.add_flat(totals.index, static_cast<std::uint64_t>(duration), outcome_of(span));
    if (span.unfinished) return;
    totals.durations.add(duration);
    if (span.kind == Span::Kind::system_call) {
        totals.errors += is_error(*event);
        files.add(span, *event);
        return;
    }
    add_instance(totals, thread, span);
}

void Statistics::span_late_end(const Thread& thread, const Span& span, const Event& event) {
    profiles.span_late_end(thread, span, event);
    if (!span.is_chosen) return;
    SpanTotals& totals = totals_of(*span.name, span.kind);
    totals.durations.add(span.duration());
    add_instance(totals, thread, span);
}

void Statistics::rows(const Thread& thread, const Rows& rows, const Event& event) {
    profiles.rows(thread, rows, event);
    if (rows.bundle.has_calls) return;

    for (const timeline::Bundle::Key& key : rows.bundle.keys.first(rows.bundle.new_keys.size())) {
        if (key.name >= span_index_.size()) span_index_.resize(key.name + 1);
    }
    const timeline::Bundle::Key* const keys = rows.bundle.keys.data();
    const auto* const index = span_index_.data();
    for (const Rows::Row& row : rows.bundle.rows) {
        const timeline::Bundle::Key key = keys[row.key];
        if (!key.is_chosen) continue;
        SpanTotals* totals = index[key.name][static_cast<std::size_t>(key.kind)];
        if (!totals) [[unlikely]] {
            totals = &totals_of(rows.name_of(row), key.kind);
        }
        totals->durations.add(row.duration);
        if (row.duration >= totals->shortest_kept) [[unlikely]] {
            add_instance(*totals, thread, rows.span_of(row));
        }
    }
}

inline void Statistics::add_instance(SpanTotals& totals, const Thread& thread, const Span& span) {
    if (span.duration() < totals.shortest_kept) return;
    std::vector<Instance>& longest = totals.longest;
    const auto rank = [](const Span& each) { return rank_of(each.duration(), each); };
    const auto place =
        std::ranges::find_if(longest, [&](auto& other) { return rank(span) < rank(other.span); });
    longest.insert(place, {span, (span.ended_by ? span.ended_by : &thread)->index});
    if (longest.size() <= slowest_count_) return;
    longest.pop_back();
    totals.shortest_kept = longest.empty() ? timeline::end_of_time : longest.back().span.duration();
}

void Statistics::name_call(const Name& numbered, const Name& named) {
    constexpr auto kind = static_cast<std::size_t>(Span::Kind::system_call);
    span_index_.resize(std::max<std::size_t>(span_index_.size(), named.index + 1));
    if (span_index_[named.index][kind]) return;
    // The call may be open, and so have no totals yet.
    SpanTotals& totals = totals_of(numbered, Span::Kind::system_call);
    totals.name = &named;
    span_index_[named.index][kind] = &totals;
}

void StateSums::state(const Thread& thread, const StateInterval& interval) {
    StateTotals& totals = threads[thread.index];
    const Time length = interval.end - interval.begin;
    add_time(totals.states[static_cast<std::size_t>(interval.state)], length);
    if (interval.stack != 0) waits[interval.stack].add({length, length, 1});
    if (!interval.woken) return;
    wake_up_latency.add(length);
    add_time(total_wake_up_latency, length);

    ++totals.wake_ups;
    if (length <= totals.longest_wake_up) return;
    totals.longest_wake_up = length;
    totals.longest_wake_up_at = interval.begin;
}

void Statistics::state(const Thread& thread, const StateInterval& interval) {
    states_.front().state(thread, interval);
}

void Statistics::add_states(const StateSums& sums) {
    wake_up_latency.add(sums.wake_up_latency);
    add_time(total_wake_up_latency, sums.total_wake_up_latency);
    for (const auto& [stack, more] : sums.waits) {
        waits[stack].add(more);
    }
    for (const auto& [index, more] : sums.threads) {
        StateTotals& totals = threads[index];
        for (std::size_t state = 0; state < totals.states.size(); ++state) {
            add_time(totals.states[state], more.states[state]);
        }
        // A thread that calls `exec` may end its run in the share of the one that it becomes.
        if (more.wake_ups == 0) continue;
        totals.wake_ups = more.wake_ups;
        totals.longest_wake_up = more.longest_wake_up;
        totals.longest_wake_up_at = more.longest_wake_up_at;
    }
}

void Statistics::sample(const Thread& thread, const Sample& sample, const Event& event) {
    profiles.sample(thread, sample, event);
}

void Statistics::instant(const Thread& /*thread*/, const Name& /*name*/, const Event& event) {
    instruction_trace_gaps += event.event_class->meaning->is<timeline::meaning::DecodingBreak>();
}

void Statistics::finish() {
    for (const StateSums& sums : states_) {
        add_states(sums);
    }

    for (SpanTotals& totals : spans) {
        const bool nests = totals.kind <= Span::Kind::function;
        const std::span<const CallTree::Totals> all = (nests ? profiles.spans : flat_spans_).totals();
        const std::size_t index = nests ? totals.name->index : totals.index;
        if (index < all.size()) totals.sums = all[index];
    }
}

void Statistics::loss(const Thread& /*thread*/, const Event& event) {
    lost.add(event);
}

std::vector<Instance> Statistics::slowest() const {
    std::multimap<Rank, Instance> candidates;
    for (const SpanTotals& totals : spans) {
        if (totals.name->text == timeline::wait_span || totals.name->text == timeline::hold_span) continue;
        const Time median = totals.longest.empty() ? 0 : totals.durations.percentile(50);
        for (Instance instance : totals.longest) {
            instance.median = median;
            const Span& span = instance.span;
            // Nothing is known to be inside an async span, so its self time says little.
            const bool has_self =
                (span.kind != Span::Kind::async && !span.was_suspended) || totals.durations.count() == 1;
            const Time measure =
                std::max(span.duration() - median, has_self ? span.duration() - span.children : 0);
            candidates.emplace(rank_of(measure, span), instance);
        }
    }
    std::vector<Instance> chosen;
    for (const auto& [rank, instance] : candidates) {
        const auto overlaps = [&](const Instance& other) {
            return other.thread == instance.thread && other.span.begin < instance.span.end &&
                   instance.span.begin < other.span.end;
        };
        if (chosen.size() == slowest_count_ ||
            std::get<0>(rank) > std::get<0>(candidates.begin()->first) / 100)
            break;
        if (std::ranges::none_of(chosen, overlaps)) chosen.push_back(instance);
    }
    return chosen;
}

}  // namespace braid::analysis
