// The part of Spans for scopes and instrumented functions, which share one stack for each thread.

#include "analysis/spans.hpp"

namespace braid::analysis {
namespace {

using timeline::distance_to;
using timeline::Fit;
using timeline::Frame;
using timeline::mark_of;
using timeline::searched_depth;
using timeline::usual_distance;

/// In one thread. Even a stack of 32 MiB holds fewer calls, so more mean that ends are missing.
constexpr std::size_t most_nested = 1 << 20;
constexpr std::size_t most_suspended = 1'000'000;

std::uint64_t index_key(Span::Kind kind, std::uint64_t key) {
    return key << 1 | (kind == Span::Kind::function);
}

/// A function's frame address is below its own variables, so one with many seems to lie inside one that is
/// gone. Its return address shows which open function has called it.
std::size_t depth_by_caller(const std::vector<Span>& stack, std::size_t depth, std::uint64_t address,
                            const Frame& frame) {
    // An inlined function has the return address of another, and calls its hook far from its own start.
    constexpr std::uint32_t longest_prologue = 256;
    if (depth == 0 || frame.slot >= std::min(frame.code_size, longest_prologue)) return depth;
    const Span& top = stack[depth - 1];
    if (top.frame.address == frame.address || (top.id == address && top.frame.caller == frame.caller))
        return depth;
    const std::uint64_t caller = address + static_cast<std::uint64_t>(static_cast<std::int32_t>(
                                               frame.caller - static_cast<std::uint32_t>(address)));
    for (std::size_t place = depth; place > 0 && depth - place < searched_depth; --place) {
        const Span& open = stack[place - 1];
        if (open.kind != Span::Kind::function || caller - open.id > open.frame.code_size) continue;
        while (place < depth && (stack[place].kind != Span::Kind::function ||
                                 stack[place].frame.caller == open.frame.caller)) {
            ++place;
        }
        return place;
    }
    return depth;
}

}  // namespace

Time Spans::scopes_complete_since(const ThreadState& state, std::uint32_t source) const {
    return std::max(state.spans.hidden_until, coverage_.of_scopes(source));
}

inline void Spans::close_nested(ThreadState& state, Time time, const Event* event) {
    OpenSpans& spans = state.spans;
    if (spans.nested.size() == spans.indexed_depth) [[unlikely]] {
        const std::uint64_t key = index_key(spans.nested.back().kind, spans.nested.back().id);
        if (--spans.indexed_keys[key] == 0) spans.indexed_keys.erase(key);
        --spans.indexed_depth;
    }

    close_innermost(*state.thread, spans.nested, time, event);
}

inline void Spans::finish_nested(ThreadState& state, const Event& event) {
    Span& span = state.spans.nested.back();
    if (span.begin < coverage_.latest_end()) [[unlikely]] {
        span.unfinished = span.begin < scopes_complete_since(state, span.source);
    }
    close_nested(state, current_.time, &event);
}

void Spans::unwind(ThreadState& state, std::size_t depth, Time time) {
    while (state.spans.nested.size() > depth) {
        close_nested(state, time, nullptr);
    }
}

[[gnu::always_inline]] inline void Spans::leave_outside(ThreadState& state, Span::Kind kind,
                                                        std::uint64_t key, const Frame& frame) {
    std::vector<Span>& stack = state.spans.nested;
    if (!stack.empty() && stack.back().begin < coverage_.latest_end()) [[unlikely]] {
        // Those that began in a gap may have ended in it too.
        const Time complete_since = scopes_complete_since(state, stack.back().source);
        while (!stack.empty() && stack.back().begin < complete_since && complete_since <= current_.time) {
            close_nested(state, complete_since, nullptr);
        }
    }
    if (frame.address != 0) {
        std::size_t enclosing = enclosure_by_frames(stack, kind, key, frame).depth;
        if (kind == Span::Kind::function) enclosing = depth_by_caller(stack, enclosing, key, frame);
        if (enclosing < stack.size()) [[unlikely]] {
            suspend(state, enclosing);
        }
    }
}

void Spans::see_bundle(ThreadState& state, const timeline::Bundle& bundle) {
    if (!bundle.has_spans) return;
    const Event& first = bundle.key_events[bundle.first_key];
    const timeline::Meaning& said = *first.event_class->meaning;
    const timeline::Bundle::Key& key = bundle.keys[bundle.first_key];
    std::uint64_t id = key.name;
    Frame frame = bundle.first_frame;
    if (key.kind == Span::Kind::function) {
        id = said.as<timeline::meaning::FunctionBegin>().address(first);
        frame.code_size = said.as<timeline::meaning::FunctionBegin>().frame_of(first).code_size;
    }
    leave_outside(state, key.kind, id, frame);
    if (!state.spans.nested.empty()) add_child(state.spans.nested.back(), bundle.covered, bundle.end);
}

void Spans::push(ThreadState& state, const Name& name, Span::Kind kind, std::uint64_t key, const Frame& frame,
                 const Event& event) {
    leave_outside(state, kind, key, frame);
    std::vector<Span>& stack = state.spans.nested;
    if (stack.size() >= most_nested) unwind(state, 0, current_.time);
    Span& span = add_span(stack, name, kind, key);
    span.frame = frame;
    open(state, span, event);
}

bool Spans::is_open_deep_down(OpenSpans& spans, std::size_t depth, std::uint64_t key) {
    for (; spans.indexed_depth < depth; ++spans.indexed_depth) {
        const Span& span = spans.nested[spans.indexed_depth];
        ++spans.indexed_keys[index_key(span.kind, span.id)];
    }
    return spans.indexed_keys.contains(key);
}

/// Spans that were left by a jump end with the one around them.
bool Spans::pop(ThreadState& state, Span::Kind kind, std::optional<std::uint64_t> key, const Event& event) {
    std::vector<Span>& stack = state.spans.nested;
    for (std::size_t depth = stack.size(); depth > 0; --depth) {
        Span& span = stack[depth - 1];
        if (span.kind == kind && span.id == key.value_or(span.id)) {
            if (depth < stack.size()) unwind(state, depth, current_.time);
            finish_nested(state, event);
            return true;
        }
        if (stack.size() - depth == searched_depth &&
            (!key || !is_open_deep_down(state.spans, depth, index_key(kind, *key))))
            break;
    }
    return false;
}

bool Spans::pop_marked(ThreadState& state, Span::Kind kind, std::uint64_t key, std::uint32_t mark,
                       const Event& event) {
    const std::vector<Span>& stack = state.spans.nested;
    if (stack.empty() || stack.back().kind != kind || stack.back().id != key ||
        distance_to(stack.back(), mark) != 0)
        return pop_out_of_order(state, kind, key, mark, event);
    finish_nested(state, event);
    return true;
}

bool Spans::pop_out_of_order(ThreadState& state, Span::Kind kind, std::uint64_t key, std::uint32_t mark,
                             const Event& event) {
    const std::uint32_t process = event.thread->process->index;
    const auto find_suspended = [&](std::uint32_t nearer_than) {
        const SuspendedSpans::key_type wanted{event.source, process, index_key(kind, key), mark};
        const bool lies_below = kind == Span::Kind::function && mark % 2 == 1;
        auto found = suspended_.lower_bound(
            lies_below ? SuspendedSpans::key_type{event.source, process, index_key(kind, key), mark - 1}
                       : wanted);
        if (lies_below) found = found == suspended_.begin() ? suspended_.end() : std::prev(found);
        const bool fits = found != suspended_.end() && found->second.span.kind == kind &&
                          found->second.span.id == key && std::get<0>(found->first) == event.source &&
                          std::get<1>(found->first) == process &&
                          distance_to(found->second.span, mark) < nearer_than;
        return fits ? found : suspended_.end();
    };
    // Most ends of coroutines are found here, which saves a search of the stack.
    auto suspended = kind == Span::Kind::scope ? find_suspended(1) : suspended_.end();
    const std::size_t size = state.spans.nested.size();
    const bool may_be_open = suspended == suspended_.end() &&
                             (size <= searched_depth ||
                              std::ranges::any_of(std::span(state.spans.nested).last(searched_depth),
                                                  [&](const Span& span) { return span.id == key; }) ||
                              is_open_deep_down(state.spans, size - searched_depth, index_key(kind, key)));
    const Fit fit = may_be_open ? find_on_stack(state.spans.nested, kind, key, mark) : Fit();
    if (fit.distance >= usual_distance && suspended == suspended_.end())
        suspended = find_suspended(fit.distance);
    if (suspended == suspended_.end() && fit.depth == 0) {
        // It may have been resumed by another thread than the one that began it.
        threads_.for_each_active([&](ThreadState& other) {
            if (suspended != suspended_.end() || &other == &state || other.thread->process->index != process)
                return;
            if (const Fit there = find_on_stack(other.spans.nested, kind, key, mark);
                there.distance < usual_distance) {
                suspend(other, there.depth - 1);
                suspended = find_suspended(usual_distance);
            }
        });
    }
    if (suspended != suspended_.end()) {
        finish_suspended(suspended, event);
        return true;
    }
    if (fit.depth == 0) return false;
    suspend(state, fit.depth);
    finish_nested(state, event);
    return true;
}

/// Nothing tells a span that a jump has left from one that is suspended, until its end comes.
void Spans::remember(const ThreadState& state, const Span& span) {
    if (span.frame.address == 0 || span.begin < scopes_complete_since(state, span.source)) return;
    const SuspendedSpans::key_type key{span.source, state.thread->process->index,
                                       index_key(span.kind, span.id), mark_of(span)};
    // A function that is called from the same place again has given up the frame of its earlier call.
    const auto [first, last] = suspended_.equal_range(key);
    auto replaced = std::find_if(first, last, [&](const auto& each) {
        return span.kind == Span::Kind::function && each.second.span.frame.slot == span.frame.slot;
    });
    if (replaced != last) suspended_.erase(replaced);
    if (suspended_.size() >= most_suspended) suspended_.erase(suspended_.begin());
    suspended_.emplace(key, OpenAsync{state.thread->keep(), span});
}

void Spans::suspend(ThreadState& state, std::size_t depth) {
    while (state.spans.nested.size() > depth) {
        remember(state, state.spans.nested.back());
        close_nested(state, current_.time, nullptr);
    }
}

void Spans::finish_suspended(SuspendedSpans::iterator suspended, const Event& event) {
    auto& [thread, span] = suspended->second;
    span.end = std::max(current_.time, span.begin);
    span.children = 0;
    span.was_suspended = true;
    if (span.begin >= coverage_.of_async_spans(event.source, *event.thread->process))
        sink_.span_late_end(*thread, span, event);
    suspended_.erase(suspended);
}

}  // namespace braid::analysis
