#include "analysis/spans.hpp"

#include <algorithm>
#include <utility>

namespace braid::analysis {
namespace {

using Action = Meaning::Action;

constexpr std::size_t deepest_nesting = 4096;
constexpr std::size_t most_open_async = 1'000'000;

}  // namespace

inline void Spans::open(ThreadRecord& thread, Span& span, const Event& event) {
    span.begin = span.end = now_;
    threads_.activate(thread);
    sink_.span_begin(thread, span, event);
}

inline void Spans::close(const ThreadRecord& thread, Span& span, const Event* event) {
    span.end = std::max(now_, span.end);
    span.children = std::min(span.children, span.duration());
    span.unfinished = !event;
    sink_.span_end(thread, span, event);
}

bool Spans::push(ThreadRecord& thread, const Name* name, Span::Kind kind, const Event& event) {
    // So deep a stack means that ends are missing.
    if (thread.stack.size() >= deepest_nesting) unwind(thread, 0);
    const auto depth = static_cast<std::uint32_t>(thread.stack.size());
    open(thread, thread.stack.emplace_back(Span{.name = name, .depth = depth, .kind = kind}), event);
    return true;
}

inline void Spans::close_innermost(const ThreadRecord& thread, std::vector<Span>& stack, const Event* event) {
    Span& span = stack.back();
    close(thread, span, event);
    if (span.depth > 0) {
        Span& parent = stack[span.depth - 1];
        parent.children = std::min(parent.children, furthest_time) + std::min(span.duration(), furthest_time);
        parent.instructions_of_children += span.instructions;
        parent.end = std::max(parent.end, span.end);
    }
    stack.pop_back();
}

void Spans::unwind(ThreadRecord& thread, std::size_t depth) {
    while (thread.stack.size() > depth) {
        close_innermost(thread, thread.stack, nullptr);
    }
}

/// Spans that were left by a jump end with the one around them.
bool Spans::pop(ThreadRecord& thread, const Name* name, Span::Kind kind, const Event& event) {
    for (std::size_t depth = thread.stack.size(); depth > 0; --depth) {
        const Span& span = thread.stack[depth - 1];
        if (span.kind != kind || (name && span.name != name)) continue;
        unwind(thread, depth);
        close_innermost(thread, thread.stack, &event);
        return true;
    }
    return false;
}

void Spans::give_up_call(ThreadRecord& thread) {
    if (thread.call.name) close(thread, thread.call, nullptr);
    thread.call.name = nullptr;
}

void Spans::give_up_spans(ThreadRecord& thread) {
    give_up_call(thread);
    unwind(thread, 0);
}

/// The decoder pairs these itself, whatever is lost.
void Spans::see_decoded_call(ThreadRecord& thread, const Meaning& meaning, const Event& event) {
    const bool begins = meaning.action == Action::decoded_begin;
    if (!begins && thread.decoded.empty()) return sink_.instant(thread, *meaning.event_name, event);
    if (begins) {
        const std::string_view name = meaning.text(event, 0);
        thread.decoded.push_back({.name = &names_.of(name.empty() ? unknown_name : name),
                                  .depth = static_cast<std::uint32_t>(thread.decoded.size()),
                                  .kind = Span::Kind::decoded_call});
    }
    Span& span = thread.decoded.back();
    const std::string_view timing = meaning.text(event, 1);
    span.timing = std::max(span.timing, timing == "unaligned"      ? Span::Timing::unaligned
                                        : timing == "interpolated" ? Span::Timing::interpolated
                                                                   : Span::Timing::exact);
    span.partial |= meaning.read(event, 2).as_unsigned() != 0;
    if (begins) return open(thread, span, event);
    span.instructions = meaning.read(event, 3).as_unsigned();
    close_innermost(thread, thread.decoded, &event);
}

bool Spans::see_async(ThreadRecord& thread, const Meaning& meaning, const Event& event) {
    const std::uint64_t id = meaning.read(event, 0).as_unsigned();
    const std::tuple key(event.pid, meaning.name->index, id);
    const bool is_end = meaning.action == Action::async_end;
    auto found = async_.find(key);
    if (found == async_.end() && is_end) return false;
    if (found == async_.end() && async_.size() >= most_open_async) found = async_.begin();
    if (found != async_.end()) {
        if (is_end) found->second.span.ended_by = &thread;
        close(*found->second.thread, found->second.span, is_end ? &event : nullptr);
        async_.erase(found);
    }
    if (is_end) return true;
    const OpenAsync begun{&thread, {.name = meaning.name, .id = id, .kind = Span::Kind::async}};
    open(thread, async_.emplace(key, begun).first->second.span, event);
    return true;
}

bool Spans::enter_call(ThreadRecord& thread, const Meaning& meaning, const Event& event) {
    const bool is_numbered = !meaning.name;
    if (thread.call.name && !thread.call_is_doubled && is_numbered != thread.call_is_numbered) {
        thread.call_is_doubled = true;
        if (meaning.name) thread.call.name = meaning.name;
        return true;
    }
    give_up_call(thread);
    const Name* name = meaning.name;
    if (is_numbered) {
        const std::int32_t number = meaning.id(event, 0);
        const Name*& known = call_names_[number];
        name = known ? known : known = &names_.of("syscall " + std::to_string(number));
    }
    thread.call = {.name = name, .kind = Span::Kind::system_call};
    thread.call_is_numbered = is_numbered;
    thread.call_is_doubled = false;
    open(thread, thread.call, event);
    return true;
}

bool Spans::leave_call(ThreadRecord& thread, const Meaning& meaning, const Event& event) {
    if (!thread.call.name) return std::exchange(thread.call_is_doubled, false);
    if (meaning.name && thread.call_is_numbered) thread.call.name = meaning.name;
    if (meaning.name && meaning.name != thread.call.name) {
        give_up_call(thread);
        return false;
    }
    close(thread, thread.call, &event);
    thread.call.name = nullptr;
    return true;
}

void Spans::name_call(std::int32_t number, const Name& named) {
    if (const Name* numbered = std::exchange(call_names_[number], &named)) sink_.name_call(*numbered, named);
}

void Spans::finish(ThreadRecord& thread) {
    give_up_spans(thread);
    while (!thread.decoded.empty()) {
        close_innermost(thread, thread.decoded, nullptr);
    }
}

void Spans::finish_machine() {
    for (auto& [key, open] : async_) {
        close(*open.thread, open.span, nullptr);
    }
    async_.clear();
    call_names_.clear();
}

}  // namespace braid::analysis
