#include "analysis/profiles.hpp"

namespace braid::analysis {

std::uint32_t Profiles::root_name(const Thread& thread, const std::string* name) {
    if (detail_ == CallTree::Detail::totals) return 0;
    if (name && !name->empty()) return names_.of(*name).index;
    return names_.of(thread.tid == no_id ? "[unknown]" : std::to_string(thread.tid)).index;
}

std::uint32_t Profiles::root_of(CallTree& tree, const Thread& thread, const std::string* name) {
    return tree.add_root(root_name(thread, name));
}

void Profiles::forget(const Thread& thread) {
    if (thread.slot < stacks_.size()) stacks_[thread.slot] = {};
}

inline std::pair<CallTree&, CallTree::Stack&> Profiles::place_for(const Thread& thread, bool is_call,
                                                                  const Event& event) {
    if (thread.slot >= stacks_.size()) stacks_.resize(thread.slot + 1);
    CallTree& tree = is_call ? calls : spans;
    CallTree::Stack& stack = is_call ? stacks_[thread.slot].calls : stacks_[thread.slot].spans;
    if (stack.is_empty()) stack.root = root_of(tree, thread, event.thread_name);
    return {tree, stack};
}

void Profiles::span_begin(const Thread& thread, Span& span, const Event& event) {
    if (!span.nests()) return;
    const auto [tree, stack] = place_for(thread, span.kind == Span::Kind::decoded_call, event);
    span.has_earlier_instructions ? tree.enter_late(stack, span.name->index, span.instructions)
                                  : tree.enter(stack, span.name->index);
}

void Profiles::span_end(const Thread& thread, const Span& span, const Event* /*event*/) {
    if (span.kind == Span::Kind::decoded_call) {
        calls.leave(stacks_[thread.slot].calls, span.instructions, outcome_of(span));
    } else if (span.nests()) {
        spans.leave(stacks_[thread.slot].spans,
                    span.unfinished ? 0 : static_cast<std::uint64_t>(span.duration()), outcome_of(span));
    }
}

void Profiles::rows(const Thread& thread, const Rows& rows, const Event& event) {
    if (rows.bundle.rows.empty()) return;
    const auto [tree, stack] = place_for(thread, rows.bundle.has_calls, event);
    tree.add_rows(stack, rows.bundle);
}

void Profiles::span_late_end(const Thread& /*thread*/, const Span& span, const Event& /*event*/) {
    if (span.is_chosen) spans.finish_late(span.name->index, static_cast<std::uint64_t>(span.duration()));
}

void Profiles::state(const Thread& thread, const StateInterval& interval) {
    if (interval.stack == 0) return;
    waits.add_samples(root_of(waits, thread, thread.name), names_.wait_stacks[interval.stack],
                      static_cast<std::uint64_t>(interval.end - interval.begin));
}

void Profiles::sample(const Thread& thread, const Sample& sample, const Event& event) {
    if (sample.event->index >= trees_.size()) trees_.resize(sample.event->index + 1);
    std::optional<std::uint32_t>& tree = trees_[sample.event->index];
    if (!tree) {
        tree = sampled.size();
        sampled.push_back({sample.event, CallTree(detail_), sample.is_tracepoint});
    }
    samples_->add(*tree, root_name(thread, event.thread_name), sample);
}

void Profiles::end_samples() {
    for (std::uint32_t tree = 0; tree < sampled.size(); ++tree) {
        sampled[tree].tree = samples_->take_sum(tree);
    }
    samples_.reset();
}

}  // namespace braid::analysis
