#pragma once

#include <algorithm>
#include <map>

#include "analysis/coverage.hpp"
#include "analysis/schedule_slices.hpp"

namespace braid::analysis {

/// Pairs the beginnings and ends of every kind of Span. A function that returns false has found no use for
/// its event.
class Spans {
public:
    Spans(std::size_t source_count, Names& names, ThreadStates& threads, const Coverage& coverage, Sink& sink,
          const Current& current, ScheduleSlices& schedules)
        : names_(names),
          threads_(threads),
          coverage_(coverage),
          sink_(sink),
          current_(current),
          schedules_(schedules),
          has_ended_(source_count) {}

    /// For scopes and functions. The `frame` shows which of the open ones do not enclose it.
    void push(ThreadState& state, const Name& name, Span::Kind kind, std::uint64_t key,
              const timeline::Frame& frame, const Event& event);
    /// For an end that says no more than its kind and perhaps its key. It closes the innermost that has them.
    bool pop(ThreadState& state, Span::Kind kind, std::optional<std::uint64_t> key, const Event& event);
    /// For an end that says which beginning it closes, with its `mark`: see kept_fields::end.
    bool pop_marked(ThreadState& state, Span::Kind kind, std::uint64_t key, std::uint32_t mark,
                    const Event& event);

    /// Its keys must have their names.
    void see_bundle(ThreadState& state, const timeline::Bundle& bundle);

    bool see_decoded_call(ThreadState& state, const timeline::meaning::DecodedCall& meaning,
                          const Event& event);

    void begin_async(const Name& name, std::uint64_t id, const Event& event);
    bool end_async(const Name& name, std::uint64_t id, const Event& event);

    /// `name` is null where the event has only the call's number, or ends any call.
    void enter_system_call(ThreadState& state, const Name* name, std::int32_t number, const Event& event);
    bool leave_system_call(ThreadState& state, const Name* name, const Event& event);
    void name_system_call(std::uint32_t source, std::int32_t number, const Name& named);
    /// Null if it is in none, or if a gap may hide that it has left.
    const Name* system_call_of(const ThreadState& state) const;

    // These end spans as unfinished.
    void interrupt(const timeline::Gap& gap);
    void end_thread(ThreadState& state, Time time);
    void replace_program(ThreadState& state, ThreadState& former, Time time);
    void end_process(const timeline::Process& process, Time time);
    /// For a thread that is forgotten, or at the end of the reading.
    void finish(ThreadState& state, Time time);
    void finish_async(Time time);

    /// Gives up the scopes and functions above `depth`.
    void unwind(ThreadState& state, std::size_t depth, Time time);

private:
    struct OpenAsync {
        /// The thread that began it may end first.
        std::shared_ptr<const Thread> thread;
        Span span;
    };

    /// By source, process, name and ID.
    using AsyncSpans =
        std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, std::uint64_t>, OpenAsync>;

    /// Scopes and functions that are no longer on their thread's stack, and may yet end. By source, process,
    /// key with kind, and a scope's instance or a function's frame.
    using SuspendedSpans =
        std::multimap<std::tuple<std::uint32_t, std::uint32_t, std::uint64_t, std::uint32_t>, OpenAsync>;

    /// Ends or suspends the open spans that do not enclose a new one.
    void leave_outside(ThreadState& state, Span::Kind kind, std::uint64_t key, const timeline::Frame& frame);
    static Span& add_span(std::vector<Span>& stack, const Name& name, Span::Kind kind, std::uint64_t id);
    static void add_child(Span& parent, Time taken, Time end);
    bool pop_out_of_order(ThreadState& state, Span::Kind kind, std::uint64_t key, std::uint32_t mark,
                          const Event& event);
    void finish_nested(ThreadState& state, const Event& event);
    void remember(const ThreadState& state, const Span& span);
    void suspend(ThreadState& state, std::size_t depth);
    void finish_suspended(SuspendedSpans::iterator suspended, const Event& event);

    void open(ThreadState& state, Span& span, const Event& event);
    void close(const Thread& thread, Span& span, Time time, const Event* event);
    void close_innermost(const Thread& thread, std::vector<Span>& stack, Time time, const Event* event);
    void close_nested(ThreadState& state, Time time, const Event* event);
    Time scopes_complete_since(const ThreadState& state, std::uint32_t source) const;
    bool is_left_to_other_source(ThreadState& state, const Name& name, const Event& event);
    bool crosses_kernel_gap(const ThreadState& state) const;
    static bool is_open_deep_down(OpenSpans& spans, std::size_t depth, std::uint64_t key);

    void interrupt(ThreadState& state, const timeline::Gap& gap);
    void abandon_system_call(ThreadState& state, Time time);
    void abandon_decoded(ThreadState& state, std::uint64_t depth, Time time);
    void abandon_async(std::uint32_t source, const timeline::Process* process, Time time);

    Names& names_;
    ThreadStates& threads_;
    const Coverage& coverage_;
    Sink& sink_;
    const Current& current_;
    ScheduleSlices& schedules_;

    /// By source.
    std::vector<bool> has_ended_;
    AsyncSpans async_;
    SuspendedSpans suspended_;
    /// By source and number.
    std::map<std::pair<std::uint32_t, std::int32_t>, const Name*> call_names_;
};

inline Span& Spans::add_span(std::vector<Span>& stack, const Name& name, Span::Kind kind, std::uint64_t id) {
    const std::uint32_t depth = stack.empty() ? 0 : stack.back().depth + 1;
    // GCC would clear a new one with a string instruction, which takes longer than all the rest.
    static constexpr Span blank;
    Span& span = stack.emplace_back(blank);
    span.name = &name;
    span.id = id;
    span.depth = depth;
    span.kind = kind;
    return span;
}

inline void Spans::open(ThreadState& state, Span& span, const Event& event) {
    span.begin = span.end = current_.time;
    span.source = event.source;
    span.is_chosen = current_.is_chosen;
    threads_.activate(state);
    sink_.span_begin(*state.thread, span, event);
}

inline void Spans::close(const Thread& thread, Span& span, Time time, const Event* event) {
    span.end = std::max(std::clamp(time, -furthest_time, furthest_time), span.end);
    span.children = std::min(span.children, span.duration());
    span.unfinished |= !event;
    sink_.span_end(thread, span, event);
}

inline void Spans::add_child(Span& parent, Time taken, Time end) {
    parent.children = std::min(parent.children, furthest_time) + std::min(taken, furthest_time);
    parent.end = std::max(parent.end, std::clamp(end, -furthest_time, furthest_time));
}

inline void Spans::close_innermost(const Thread& thread, std::vector<Span>& stack, Time time,
                                   const Event* event) {
    Span& span = stack.back();
    close(thread, span, time, event);
    if (span.depth > 0) {
        const Time taken =
            span.unfinished && span.kind != Span::Kind::decoded_call ? span.children : span.duration();
        add_child(stack[span.depth - 1], taken, span.end);
    }
    stack.pop_back();
}

}  // namespace braid::analysis
