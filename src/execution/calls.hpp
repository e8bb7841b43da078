#pragma once

#include "execution/reader.hpp"
#include "execution/spots.hpp"
#include "execution/tasks.hpp"

namespace braid::execution {

/// The beginning or the end of a function's stay on a stack.
struct Call {
    enum class Entry : std::uint8_t {
        call,
        tail_call,  ///< It took the place of the function that jumped to it
        exception,  ///< A handler of an interrupt, a fault, a system call or a signal
    };

    const Function* function = nullptr;
    Time time = 0;
    /// Those of the function and of all that it called. At a beginning it has none, unless that is late: the
    /// function is only now returned to, and everything since the first call ran inside it.
    std::uint64_t instructions = 0;
    std::uint32_t depth = 0;
    Timing timing = Timing::unaligned;
    Entry entry = Entry::call;
    bool is_partial = false;  ///< The real beginning or end was not traced
    bool is_first = false;    ///< Of a beginning: its stack starts, or starts again, with it
};

/// Calls of one thread always nest, and each that begins also ends.
class CallListener {
public:
    virtual ~CallListener() = default;
    virtual void begin(const Owner& owner, const Call& call) = 0;
    virtual void end(const Owner& owner, const Call& call) = 0;
    /// A `lost` step or a message.
    virtual void note(const Owner& /*owner*/, const Step& /*step*/) {}
    /// On a core that has tasks, a thread's turn begins or ends just before `step`.
    virtual void begin_turn(const Owner& /*owner*/, const Step& /*step*/) {}
    virtual void end_turn(const Owner& /*owner*/, const Step& /*step*/) {}
    /// Any task of that core may run unseen until the next turn.
    virtual void lose_turns(const Owner& /*core*/, const Step& /*step*/) {}
};

/// The functions that were already running where a trace starts or starts again, which only their callees'
/// returns reveal. By thread and start, innermost first.
using Outlook = std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<const Function*>>;

class CallStack;

/// Rebuilds every thread's stack.
class Calls {
public:
    /// `outlook` is that of an earlier pass over the same steps, or over the first of them. Callers that it
    /// does not have begin late, when they are returned to. If there are `tasks`, it must be given the steps
    /// from the start of the trace, and leaves out those before `from`.
    Calls(CallListener& listener, const Tasks& tasks, Outlook outlook = {}, Time from = timeline::no_time);
    ~Calls();

    void follow(const Stretch& stretch);
    /// Ends the calls of threads that had exited by `time`.
    void end_exited(Time time);
    /// Ends the rest.
    void finish();

private:
    friend class CallStack;
    friend Outlook look_ahead(Trace& trace, Order order, Window window, bool clips, std::uint64_t most_steps);

    struct Core {
        /// Those that are still to come.
        std::span<const Tasks::Switch> switches;
        const Thread* current = nullptr;
        std::uint64_t position = 0;
        bool is_in_turn = false;
    };

    CallStack& stack_of(const Thread& thread);
    void follow_tasks(Core& core, const Stretch& stretch);

    CallListener& listener_;
    /// Those that have tasks.
    std::map<const Thread*, Core> cores_;
    Time from_;
    Outlook expected_;
    Outlook found_;
    std::vector<std::unique_ptr<CallStack>> stacks_;
    /// In the order of their first steps.
    std::vector<CallStack*> followed_;
    std::multimap<Time, CallStack*> exits_;
    Spots spots_;
};

/// Makes the pass that an Outlook needs, over `most_steps` at most.
Outlook look_ahead(Trace& trace, Order order, Window window, bool clips, std::uint64_t most_steps);

/// Makes both passes over a window.
void follow_calls(Trace& trace, CallListener& listener, Window window = {});

}  // namespace braid::execution
