#include "timeline/spans.hpp"

#include <algorithm>
#include <utility>

#include "timeline/filter.hpp"

namespace braid::timeline {
namespace {

constexpr std::size_t deepest_stack = 1024;
constexpr std::size_t most_open_spans = 100'000;

std::optional<Time> elapsed(Time begin, Time end) {
    Time duration = 0;
    if (begin == no_time || __builtin_sub_overflow(end, begin, &duration)) return std::nullopt;
    return duration;
}

/// Every CPU has an idle thread, and all of them are number 0.
std::int32_t thread_key(const Event& event) {
    return event.tid > 0 ? event.tid : -std::max(event.cpu, 0);
}

}  // namespace

SpanTracker::Stack* SpanTracker::find_stack(std::int32_t thread) {
    if (!cached_stack_ || thread != cached_thread_) {
        const auto found = stacks_.find(thread);
        cached_thread_ = thread;
        cached_stack_ = found == stacks_.end() ? nullptr : &found->second;
    }
    return cached_stack_;
}

/// Decoded calls always pair up, and do not nest with spans, which begin inside calls to the tracer.
SpanTracker::Place SpanTracker::track_call(const Event& event, std::size_t depth) {
    Calls& calls = calls_[thread_key(event)];
    calls.depth = std::min<std::uint64_t>(event.fields()[2].as_unsigned(), INT32_MAX);
    Place place{.depth = depth + calls.depth};
    const bool is_end = event.event_class->role == Role::function_end;
    for (; !calls.begins.empty() && calls.begins.back().first >= calls.depth; calls.begins.pop_back()) {
        if (is_end && calls.begins.back().first == calls.depth)
            place.duration = elapsed(calls.begins.back().second, event.time);
    }
    if (!is_end) calls.begins.emplace_back(calls.depth++, event.time);
    if (calls.depth == 0) calls_.erase(thread_key(event));
    return place;
}

SpanTracker::Place SpanTracker::track(const Event& event) {
    Stack* stack = find_stack(event.tid);
    const std::size_t depth = stack ? stack->size() : 0;
    if (is_decoded_call(*event.event_class)) return track_call(event, depth);
    Place place = track_span(event, stack);
    if (const auto calls = calls_.find(thread_key(event)); calls != calls_.end())
        place.depth += calls->second.depth;
    return place;
}

SpanTracker::Place SpanTracker::track_span(const Event& event, Stack* stack) {
    Place place{.depth = stack ? stack->size() : 0};
    switch (event.event_class->role) {
        case Role::span_begin:
        case Role::function_begin:
            if (!stack && stacks_.size() >= most_open_spans) stacks_.clear();
            if (!stack) stack = &stacks_[event.tid];
            if (stack->size() >= deepest_stack) stack->erase(stack->begin());
            stack->push_back({name_without_end(*event.event_class), event.time});
            break;
        case Role::span_end:
        case Role::function_end: {
            if (!stack) break;
            // Spans that were left by a jump end with the one around them.
            const auto open = std::find_if(stack->rbegin(), stack->rend(),
                                           [name = name_without_end(*event.event_class)](
                                               const OpenSpan& span) { return span.name == name; });
            if (open == stack->rend()) break;
            place = {static_cast<std::size_t>(stack->rend() - open - 1), elapsed(open->begin, event.time)};
            stack->resize(place.depth);
            break;
        }
        case Role::async_begin:
        case Role::async_end:
            place.duration = track_async(event);
            break;
        case Role::cpu_switch:
            place.duration = track_switch(event);
            break;
        case Role::lost:
            if (event.tid == no_id || event.cpu != no_id) switched_out_.clear();
            // An end may be among what was lost, and a later one would then get a wrong duration. Loss
            // that has both a thread and a CPU is the kernel's, which writes no spans.
            if (event.tid == no_id) {
                stacks_.clear();
                cached_stack_ = nullptr;
            } else if (stack && event.cpu == no_id) {
                stack->clear();
            }
            break;
        default:
            break;
    }
    return place;
}

std::optional<Time> SpanTracker::track_switch(const Event& event) {
    if (switched_out_.size() >= most_open_spans) switched_out_.clear();
    Time& since = switched_out_.try_emplace(event.tid, no_time).first->second;
    if (!is_switch_out(event)) return elapsed(std::exchange(since, no_time), event.time);
    // Every CPU has an idle thread, and all of them are number 0.
    if (event.tid > 0) since = event.time;
    return std::nullopt;
}

std::optional<Time> SpanTracker::track_async(const Event& event) {
    if (event.event_class->fields().empty()) return std::nullopt;
    const std::tuple key(event.pid, name_without_end(*event.event_class), event.fields()[0].as_unsigned());
    if (event.event_class->role == Role::async_begin) {
        if (async_begins_.size() >= most_open_spans) async_begins_.erase(async_begins_.begin());
        async_begins_[key] = event.time;
        return std::nullopt;
    }
    const auto begin = async_begins_.extract(key);
    return begin ? elapsed(begin.mapped(), event.time) : std::nullopt;
}

}  // namespace braid::timeline
