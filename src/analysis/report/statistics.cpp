#include "analysis/report/statistics.hpp"

#include <algorithm>

namespace braid::analysis {
namespace {

bool is_error(const Event& exit) {
    // The kernel's MAX_ERRNO.
    constexpr std::int64_t highest_error = 4095;
    const timeline::Value result = exit.fields().member("ret");
    return result.type().is_integer() && result.as_signed() < 0 && result.as_signed() >= -highest_error;
}

bool can_recur(const Span& span) {
    return span.kind != Span::Kind::system_call && span.kind != Span::Kind::async;
}

}  // namespace

FunctionTotals& Profile::of(const Name& name) {
    if (name.index >= functions.size()) functions.resize(name.index + 1);
    functions[name.index].name = &name;
    return functions[name.index];
}

void Statistics::describe(const Thread& thread) {
    if (thread.index == threads.size()) threads.push_back({&thread});
}

SpanTotals& Statistics::totals_of(const Span& span) {
    if (span.name->index >= span_index_.size()) span_index_.resize(span.name->index + 1);
    SpanTotals*& totals = span_index_[span.name->index][static_cast<std::size_t>(span.kind)];
    return *(totals = totals ? totals : &spans.emplace_back(SpanTotals{span.name, span.kind}));
}

inline std::uint64_t& Statistics::covered(const Thread& thread, const Span& span) {
    const std::uint32_t stack = 2 * thread.index + (span.kind == Span::Kind::decoded_call);
    const std::uint64_t key = std::uint64_t{stack} << 32 | span.name->index;
    auto*& recent = recently_covered_[(span.name->index + stack * 197) % recently_covered_.size()];
    if (!recent || recent->first != key) [[unlikely]] {
        recent = &*covered_.try_emplace(key).first;
    }
    return recent->second;
}

/// The part of `amount` that spans of the same name inside this one have not already counted.
std::uint64_t Statistics::cover(const Thread& thread, const Span& span, std::uint64_t amount) {
    if (!can_recur(span)) return amount;
    std::uint64_t& now = covered(thread, span);
    const std::uint64_t before = span.tag >> 1;
    const std::uint64_t inside = std::min(now - before, amount);
    now = before + amount;
    return amount - inside;
}

void Statistics::span_begin(const Thread& thread, Span& span, const Event& /*event*/) {
    if (is_selected) span.tag = (can_recur(span) ? covered(thread, span) : 0) << 1 | 1;
}

void Statistics::span_end(const Thread& thread, const Span& span, const Event* event) {
    if (span.tag == 0) return;
    if (span.kind == Span::Kind::decoded_call) {
        FunctionTotals& function = decoded.of(*span.name);
        const std::uint64_t self =
            span.instructions - std::min(span.instructions, span.instructions_of_children);
        function.self += self;
        function.total += cover(thread, span, span.instructions);
        ++function.count;
        decoded.weight += self;
        ++decoded.count;
        return;
    }
    SpanTotals& totals = totals_of(span);
    if (!event) {
        ++totals.unfinished;
        return;
    }
    const Time duration = span.duration();
    totals.durations.add(duration);
    add_time(totals.total, static_cast<Time>(cover(thread, span, static_cast<std::uint64_t>(duration))));
    add_time(totals.self, duration - span.children);
    if (span.kind == Span::Kind::system_call) {
        totals.errors += is_error(*event);
        return;
    }
    std::vector<Instance>& longest = totals.longest;
    if (longest.size() == slowest_count_ && (longest.empty() || duration <= longest.back().span.duration()))
        return;
    const auto place =
        std::ranges::find_if(longest, [&](auto& other) { return other.span.duration() < duration; });
    longest.insert(place, {span, (span.ended_by ? span.ended_by : &thread)->index});
    if (longest.size() > slowest_count_) longest.pop_back();
}

void Statistics::name_call(const Name& numbered, const Name& named) {
    constexpr auto kind = static_cast<std::size_t>(Span::Kind::system_call);
    span_index_.resize(std::max<std::size_t>(span_index_.size(), named.index + 1));
    if (span_index_[named.index][kind]) return;
    // The call may be open, and so have no totals yet.
    SpanTotals& totals = totals_of({.name = &numbered, .kind = Span::Kind::system_call});
    totals.name = &named;
    span_index_[named.index][kind] = &totals;
}

void Statistics::state(const Thread& thread, const StateInterval& interval) {
    ThreadTotals& totals = threads[thread.index];
    const Time length = interval.end - interval.begin;
    add_time(totals.states[static_cast<std::size_t>(interval.state)], length);
    if (!interval.woken) return;
    wake_up_latency.add(length);
    ++totals.wake_ups;
    if (length <= totals.longest_wake_up) return;
    totals.longest_wake_up = length;
    totals.longest_wake_up_at = interval.begin;
}

void Statistics::sample(const Thread& /*thread*/, const Sample& sample, const Event& event) {
    if (!is_selected) return;
    Profile& profile = sampled[event.event_class->name];
    profile.weight += sample.period;
    ++profile.count;
    FunctionTotals& leaf = profile.of(*sample.stack.front());
    leaf.self += sample.period;
    ++leaf.count;
    for (const Name* name : sample.stack) {
        FunctionTotals& function = profile.of(*name);
        if (function.last_sample != profile.count) function.total += sample.period;
        function.last_sample = profile.count;
    }
}

void Statistics::instant(const Thread& /*thread*/, const Name& name, const Event& /*event*/) {
    instruction_trace_gaps += name.text == std::string_view("braid:gap");
}

void Statistics::loss(const Thread& /*thread*/, const Event& event) {
    lost.add(event);
}

std::vector<Instance> Statistics::slowest() const {
    std::multimap<Time, Instance, std::greater<>> candidates;
    for (const SpanTotals& totals : spans) {
        const Time median = totals.longest.empty() ? 0 : totals.durations.percentile(50);
        for (Instance instance : totals.longest) {
            instance.median = median;
            const Span& span = instance.span;
            // Nothing is known to be inside an async span, so its self time says little.
            const bool has_self = span.kind != Span::Kind::async || totals.durations.count() == 1;
            candidates.emplace(
                std::max(span.duration() - median, has_self ? span.duration() - span.children : 0), instance);
        }
    }
    std::vector<Instance> chosen;
    for (const auto& [measure, instance] : candidates) {
        const auto overlaps = [&](const Instance& other) {
            return other.thread == instance.thread && other.span.begin < instance.span.end &&
                   instance.span.begin < other.span.end;
        };
        if (chosen.size() == slowest_count_ || measure < candidates.begin()->first / 100) break;
        if (std::ranges::none_of(chosen, overlaps)) chosen.push_back(instance);
    }
    return chosen;
}

}  // namespace braid::analysis
