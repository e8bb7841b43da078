#include "analysis/spans.hpp"

#include <algorithm>

namespace braid::analysis {
namespace {

using timeline::Gap;

constexpr std::size_t most_open_async = 1'000'000;

}  // namespace

// Calls from instruction trace, which the decoder pairs itself, whatever is lost

void Spans::abandon_decoded(ThreadState& state, std::uint64_t depth, Time time) {
    std::vector<Span>& stack = state.spans.decoded;
    while (!stack.empty() && stack.back().id >= depth) {
        close_innermost(*state.thread, stack, time, nullptr);
    }
}

bool Spans::see_decoded_call(ThreadState& state, const timeline::meaning::DecodedCall& meaning,
                             const Event& event) {
    std::vector<Span>& stack = state.spans.decoded;
    const std::uint64_t next_depth = stack.empty() ? 0 : stack.back().id + 1;
    const std::uint64_t depth =
        std::min<std::uint64_t>(meaning.depth(event, next_depth - meaning.is_end), INT32_MAX);
    abandon_decoded(state, depth + meaning.is_end, current_.time);
    state.spans.decoded_depth = stack.empty() && !meaning.depth ? 0 : static_cast<std::uint32_t>(depth);
    if (!meaning.is_end) {
        add_span(stack, names_.of(meaning.code, event), Span::Kind::decoded_call, depth);

    } else if (stack.empty() || stack.back().id != depth) {
        return false;
    }

    Span& span = stack.back();
    const std::string_view timing = meaning.timing(event);
    span.timing = std::max(span.timing, timing == "unaligned"      ? Span::Timing::unaligned
                                        : timing == "interpolated" ? Span::Timing::interpolated
                                                                   : Span::Timing::exact);
    span.partial |= meaning.is_partial(event) != 0;
    if (meaning.is_end) {
        span.instructions = meaning.instructions(event);
        close_innermost(*state.thread, stack, current_.time, &event);
    } else {
        span.instructions = meaning.earlier_instructions(event, UINT64_MAX);
        span.has_earlier_instructions = span.instructions != UINT64_MAX;
        if (!span.has_earlier_instructions) span.instructions = 0;
        open(state, span, event);
        ++state.spans.decoded_depth;
    }
    return true;
}

// Async spans

void Spans::begin_async(const Name& name, std::uint64_t id, const Event& event) {
    const std::tuple key(event.source, event.thread->process->index, name.index, id);
    auto replaced = async_.find(key);
    if (replaced == async_.end() && async_.size() >= most_open_async) replaced = async_.begin();
    if (replaced != async_.end()) {
        close(*replaced->second.thread, replaced->second.span, current_.time, nullptr);
        async_.erase(replaced);
    }
    OpenAsync begun{event.thread->keep(), {.name = &name, .id = id, .kind = Span::Kind::async}};
    open(threads_.of(*event.thread), async_.emplace(key, std::move(begun)).first->second.span, event);
}

bool Spans::end_async(const Name& name, std::uint64_t id, const Event& event) {
    const timeline::Process& process = *event.thread->process;
    const auto found = async_.find({event.source, process.index, name.index, id});
    if (found == async_.end()) return false;
    Span& span = found->second.span;
    span.ended_by = event.thread;
    span.unfinished =
        span.begin < coverage_.latest_end() && span.begin < coverage_.of_async_spans(event.source, process);
    close(*found->second.thread, span, current_.time, &event);
    async_.erase(found);
    return true;
}

/// Without a process, those of the whole source.
void Spans::abandon_async(std::uint32_t source, const timeline::Process* process, Time time) {
    suspended_.erase(
        suspended_.lower_bound({source, process ? process->index : 0, 0, 0}),
        suspended_.upper_bound({source, process ? process->index : UINT32_MAX, UINT64_MAX, UINT32_MAX}));
    const auto first = async_.lower_bound({source, process ? process->index : 0, 0, 0});
    const auto last =
        async_.upper_bound({source, process ? process->index : UINT32_MAX, UINT32_MAX, UINT64_MAX});
    for (auto open = first; open != last; ++open) {
        close(*open->second.thread, open->second.span, time, nullptr);
    }
    async_.erase(first, last);
}

void Spans::end_process(const timeline::Process& process, Time time) {
    const auto visit_sources = [&](const auto& spans) {
        for (auto next = spans.begin(); next != spans.end();) {
            const std::uint32_t source = std::get<0>(next->first);
            abandon_async(source, &process, time);
            next = spans.lower_bound({source + 1, 0, 0, 0});
        }
    };
    visit_sources(async_);
    visit_sources(suspended_);
}

void Spans::finish_async(Time time) {
    while (!async_.empty()) {
        abandon_async(std::get<0>(async_.begin()->first), nullptr, time);
    }
}

// System calls

void Spans::abandon_system_call(ThreadState& state, Time time) {
    Span& call = state.spans.system_call;
    if (call.name) close(*state.thread, call, time, nullptr);
    call.name = nullptr;
}

/// A processor's gap cannot hide anything of a thread that has been on another all along.
bool Spans::crosses_kernel_gap(const ThreadState& state) const {
    const Span& call = state.spans.system_call;
    if (call.begin >= coverage_.latest_end()) return false;
    schedules_.catch_up(state);
    const Schedule& schedule = state.schedule;
    const bool stayed = schedule.phase == Schedule::Phase::running && schedule.since <= call.begin;
    return call.begin < coverage_.of_cpu(call.source, stayed ? schedule.cpu : no_id);
}

const Name* Spans::system_call_of(const ThreadState& state) const {
    return state.spans.system_call.name && !crosses_kernel_gap(state) ? state.spans.system_call.name
                                                                      : nullptr;
}

/// Two tracers may record the same calls of a thread. The first to report one keeps it until its trace ends.
bool Spans::is_left_to_other_source(ThreadState& state, const Name& name, const Event& event) {
    if (has_ended_.size() < 2) return false;
    std::uint32_t& source = state.spans.call_sources.try_emplace(name.index, event.source).first.value();
    if (has_ended_[source]) source = event.source;
    return source != event.source;
}

void Spans::enter_system_call(ThreadState& state, const Name* name, std::int32_t number, const Event& event) {
    OpenSpans& spans = state.spans;
    const bool is_numbered = !name;
    if (is_numbered) {
        const Name*& known = call_names_[{event.source, number}];
        name = known ? known : known = &names_.of("syscall " + std::to_string(number));
    }
    if (is_left_to_other_source(state, *name, event)) return;
    if (spans.system_call.name && !spans.call_is_doubled && is_numbered != spans.call_is_numbered) {
        spans.call_is_doubled = true;
        if (!is_numbered) spans.system_call.name = name;
        return;
    }
    abandon_system_call(state, current_.time);

    spans.system_call = {.name = name, .kind = Span::Kind::system_call};
    spans.call_is_numbered = is_numbered;
    spans.call_is_doubled = false;
    open(state, spans.system_call, event);
}

bool Spans::leave_system_call(ThreadState& state, const Name* name, const Event& event) {
    OpenSpans& spans = state.spans;
    Span& call = spans.system_call;
    if (name ? is_left_to_other_source(state, *name, event)
             : call.name && call.source != event.source && !spans.call_is_doubled)
        return true;
    if (!call.name) return std::exchange(spans.call_is_doubled, false);
    if (name && spans.call_is_numbered) call.name = name;
    if (name && name != call.name) {
        abandon_system_call(state, current_.time);
        return false;
    }
    call.unfinished = crosses_kernel_gap(state);
    close(*state.thread, call, current_.time, &event);
    call.name = nullptr;
    return true;
}

void Spans::name_system_call(std::uint32_t source, std::int32_t number, const Name& named) {
    if (const Name* numbered = std::exchange(call_names_[{source, number}], &named))
        sink_.name_call(*numbered, named);
}

// What ends them all

void Spans::interrupt(ThreadState& state, const Gap& gap) {
    OpenSpans& spans = state.spans;
    if ((gap.hides & Gap::kernel) && spans.system_call.source == gap.source)
        abandon_system_call(state, gap.begin);
    if (gap.hides & Gap::scopes) {
        const auto outermost = std::ranges::find(spans.nested, gap.source, &Span::source);
        unwind(state, outermost - spans.nested.begin(), gap.begin);
    }
    if (gap.cause == Gap::Cause::outside && !spans.decoded.empty() &&
        spans.decoded.front().source == gap.source)
        abandon_decoded(state, 0, gap.begin);
}

void Spans::interrupt(const Gap& gap) {
    if (gap.cause == Gap::Cause::outside) has_ended_[gap.source] = true;

    if ((gap.hides & Gap::async_spans) && (gap.tid == no_id || gap.process))
        abandon_async(gap.source, gap.process, gap.begin);
    if (gap.tid == no_id) return threads_.for_each_active([&](ThreadState& state) { interrupt(state, gap); });
    if (!gap.thread) return;
    ThreadState& state = threads_.of(*gap.thread);
    interrupt(state, gap);
    if (gap.hides & Gap::scopes) state.spans.hidden_until = std::max(state.spans.hidden_until, gap.end);
}

/// Its decoded calls go on, as the kernel still runs for it.
void Spans::end_thread(ThreadState& state, Time time) {
    abandon_system_call(state, time);
    // Another thread may resume its coroutines.
    for (const Span& span : state.spans.nested) {
        remember(state, span);
    }
    unwind(state, 0, time);
}

void Spans::replace_program(ThreadState& state, ThreadState& former, Time time) {
    unwind(state, 0, time);
    if (state.thread->pid() != no_id) end_process(*state.thread->process, time);
    if (&state == &former || !former.spans.system_call.name) return;
    // `execve` returns under the new ID.
    state.spans.system_call = std::exchange(former.spans.system_call, {});
    state.spans.call_is_numbered = former.spans.call_is_numbered;
    state.spans.call_is_doubled = former.spans.call_is_doubled;
    threads_.activate(state);
}

void Spans::finish(ThreadState& state, Time time) {
    end_thread(state, time);
    abandon_decoded(state, 0, time);
}

}  // namespace braid::analysis
