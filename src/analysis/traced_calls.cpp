#include "analysis/traced_calls.hpp"

#include "execution/calls.hpp"

namespace braid::analysis {
namespace {

class CallAdder final : public execution::CallListener {
public:
    CallAdder(Names& names, Profiles& profiles) : names_(names), profiles_(profiles) {}

    void begin(const execution::Owner& owner, const execution::Call& call) override {
        const timeline::Thread& thread = *owner.thread;
        if (thread.slot >= stacks_.size()) stacks_.resize(thread.slot + 1);
        CallTree::Stack& stack = stacks_[thread.slot];
        if (stack.is_empty()) stack.root = profiles_.root_of(profiles_.calls, thread, thread.name);
        const execution::Function& function = *call.function;
        const Name& name =
            names_.of({function.module->id(), function.address().value_or(Function::no_address),
                       function.name, function.module->path()});
        profiles_.calls.enter(stack, name.index);
    }

    void end(const execution::Owner& owner, const execution::Call& call) override {
        profiles_.calls.leave(stacks_[owner.thread->slot], call.instructions, CallTree::Outcome::finished);
    }

private:
    Names& names_;
    Profiles& profiles_;
    std::vector<CallTree::Stack> stacks_;
};

}  // namespace

execution::Window window_of(const query::Traces& traces, std::size_t source, timeline::Time from,
                            timeline::Time to) {
    const timeline::ClockMap map =
        traces.sources()[source].instruction_clock.then(traces.alignments()[source].map).inverse();
    execution::Window window;
    if (from != timeline::no_time) window.from = map(from);
    if (to != timeline::end_of_time) window.to = map(to);
    return window;
}

void add_traced_calls(execution::Trace& trace, execution::Window window, Names& names, Profiles& profiles) {
    CallAdder adder(names, profiles);
    execution::follow_calls(trace, adder, window);
}

}  // namespace braid::analysis
