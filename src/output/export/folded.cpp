#include <algorithm>
#include <ranges>

#include "analysis/analyser.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/terminal.hpp"
#include "execution/calls.hpp"
#include "output/export/profiles.hpp"

namespace braid::output {

class FoldedStacks::CallAdder final : public execution::CallListener {
public:
    explicit CallAdder(FoldedStacks& stacks) : stacks_(stacks) {}

    void begin(const execution::Owner& owner, const execution::Call& call) override {
        std::vector<std::size_t>& path = paths_[owner.thread];
        if (path.empty())
            path.push_back(stacks_.thread_node(Kind::calls, owner.thread->name, owner.thread->tid));
        const std::string*& name = names_[call.function];
        if (!name) name = stacks_.frame_name(call.function->name);
        path.push_back(stacks_.child(path.back(), name));
    }

    void end(const execution::Owner& owner, const execution::Call& call) override {
        std::vector<std::size_t>& path = paths_[owner.thread];
        stacks_.nodes_[path.back()].weight += call.instructions;
        path.pop_back();
        // The caller's own end gives these back.
        if (path.size() > 1) stacks_.nodes_[path.back()].weight -= call.instructions;
    }

private:
    FoldedStacks& stacks_;
    std::unordered_map<const execution::Thread*, std::vector<std::size_t>> paths_;
    std::unordered_map<const execution::Function*, const std::string*> names_;
};

class FoldedStacks::EventAdder final : public analysis::Sink {
public:
    explicit EventAdder(FoldedStacks& stacks) : stacks_(stacks) {}

    void span_begin(const analysis::Thread& thread, analysis::Span& span,
                    const timeline::Event& /*event*/) override {
        if (span.kind > analysis::Span::Kind::decoded_call) return;
        const Kind kind = kind_of(span);
        std::vector<std::size_t>& path = paths_[{thread.index, kind}];
        const std::size_t parent =
            path.empty() ? stacks_.thread_node(kind, thread.name, thread.tid) : path.back();
        path.push_back(stacks_.child(parent, name_of(*span.name)));
        span.tag = is_selected;
    }

    void span_end(const analysis::Thread& thread, const analysis::Span& span,
                  const timeline::Event* /*event*/) override {
        if (span.kind > analysis::Span::Kind::decoded_call) return;
        std::vector<std::size_t>& path = paths_[{thread.index, kind_of(span)}];
        const std::uint64_t own =
            kind_of(span) == Kind::calls
                ? span.instructions - std::min(span.instructions, span.instructions_of_children)
                : std::max<timeline::Time>(span.duration() - span.children, 0);
        if (span.tag != 0) add(kind_of(span), path.back(), own);
        path.pop_back();
    }

    void sample(const analysis::Thread& thread, const analysis::Sample& sample,
                const timeline::Event& event) override {
        if (!is_selected) return;
        if (sampled.empty()) sampled = event.event_class->name;
        if (sampled != event.event_class->name) {
            has_other_samples = true;
            return;
        }
        std::size_t node = stacks_.thread_node(Kind::samples, thread.name, thread.tid);
        for (const analysis::Name* frame : std::views::reverse(sample.stack)) {
            node = stacks_.child(node, name_of(*frame));
        }
        add(Kind::samples, node, 1);
    }

    bool is_selected = false;
    std::array<bool, 3> has_kind{};
    std::string sampled;
    bool has_other_samples = false;

private:
    static Kind kind_of(const analysis::Span& span) {
        return span.kind == analysis::Span::Kind::decoded_call ? Kind::calls : Kind::spans;
    }

    const std::string* name_of(const analysis::Name& name) {
        const std::string*& known = names_[&name];
        return known ? known : known = stacks_.frame_name(name.text);
    }

    void add(Kind kind, std::size_t node, std::uint64_t weight) {
        stacks_.nodes_[node].weight += weight;
        has_kind[static_cast<std::size_t>(kind)] = true;
    }

    FoldedStacks& stacks_;
    std::map<std::pair<std::uint32_t, Kind>, std::vector<std::size_t>> paths_;
    std::unordered_map<const analysis::Name*, const std::string*> names_;
};

const std::string* FoldedStacks::frame_name(std::string_view text) {
    std::string name = terminal_text(text);
    std::ranges::replace(name, ';', ':');
    return &*names_.insert(std::move(name)).first;
}

std::size_t FoldedStacks::child(std::size_t parent, const std::string* name) {
    const std::size_t node = nodes_[parent].children.try_emplace(name, nodes_.size()).first->second;
    if (node == nodes_.size()) nodes_.emplace_back();
    return node;
}

std::size_t FoldedStacks::thread_node(Kind kind, const std::string& name, std::int32_t tid) {
    return child(static_cast<std::size_t>(kind), frame_name(!name.empty()            ? name
                                                            : tid == timeline::no_id ? "[unknown]"
                                                                                     : std::to_string(tid)));
}

void FoldedStacks::add_calls(execution::Trace& trace, execution::Window window) {
    CallAdder adder(*this);
    execution::follow_calls(trace, adder, window);
    trace.machine().warn_of_losses();
}

void FoldedStacks::add_events(query::Selection& selection, std::optional<Kind> kind) {
    EventAdder adder(*this);
    analysis::Analyser analyser(selection.context().catalog, adder);
    for (query::Selection::Part& part : selection.parts()) {
        selection.read(part, [&](auto batch, auto selected) {
            query::for_each_event(batch, selected, [&](const timeline::Event& event, bool is_selected) {
                adder.is_selected = is_selected;
                analyser.see(event);
            });
            return true;
        });
        analyser.finish();
    }
    const auto first = std::ranges::find(adder.has_kind, true) - adder.has_kind.begin();
    kind_ = kind.value_or(static_cast<Kind>(std::min<std::ptrdiff_t>(first, 2)));
    if (kind_ == Kind::samples && adder.has_other_samples)
        print_warning("only the samples of " + adder.sampled + " are counted; choose others with -e");
}

void FoldedStacks::write(PendingOutput& output) const {
    struct Visit {
        const std::string* name;
        std::size_t node;
        std::size_t prefix_size;
    };
    std::vector<Visit> waiting;
    const auto add_children = [&](std::size_t parent, std::size_t prefix_size) {
        const auto first = static_cast<std::ptrdiff_t>(waiting.size());
        for (const auto& [name, node] : nodes_[parent].children) {
            waiting.push_back({name, node, prefix_size});
        }
        std::sort(waiting.begin() + first, waiting.end(),
                  [](auto& left, auto& right) { return *left.name > *right.name; });
    };
    std::string stack;
    std::string text;
    bool is_empty = true;
    for (add_children(static_cast<std::size_t>(kind_), 0); !waiting.empty();) {
        const Visit visit = waiting.back();
        waiting.pop_back();
        stack.resize(visit.prefix_size);
        stack.append(stack.empty() ? "" : ";").append(*visit.name);
        add_children(visit.node, stack.size());
        const std::uint64_t weight = nodes_[visit.node].weight;
        if (weight == 0) continue;
        is_empty = false;
        text.append(stack).append(" ").append(std::to_string(weight)).append("\n");
        if (text.size() < 64 << 10) continue;
        throw_if_interrupted();
        output.write(text);
        text.clear();
    }
    if (is_empty)
        throw Error("there are no stacks to fold: they come from instruction trace, samples or spans");
    output.write(text);
}

}  // namespace braid::output
