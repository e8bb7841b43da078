#pragma once

#include <functional>
#include <unordered_set>

#include "execution/spots.hpp"

namespace braid::execution {

/// The outermost function that a task is known to run. In code without symbols, an address in it.
struct Root {
    const Function* function = nullptr;
    std::uint64_t address = 0;

    explicit operator bool() const { return function != nullptr; }
    auto operator<=>(const Root&) const = default;
};

/// What a core ran between two places at which it may have switched tasks, reduced to what it shows of its
/// stack.
struct Turn {
    enum class Link : std::uint8_t {
        call,
        exception,
        /// Execution came back from code that was not traced, perhaps by a return.
        untraced,
    };

    struct Return {
        std::uint64_t address;  ///< 0 for an exception whose address the trace does not give
        Link link;
        /// Of a return that was taken. Empty in a function that only starts tasks.
        Root root;
    };

    struct Start {
        enum class Kind : std::uint8_t {
            /// Nothing is known of what came before.
            afresh,
            /// By the return that the stack expected, though another task may have expected it too.
            expected,
            unexpected,
            /// A handler returned to another place without having loaded a stack pointer.
            diverted,
        };

        /// See `length_of`.
        std::uint64_t position = 0;
        std::uint64_t address = 0;
        /// How often trace had been missing by then.
        std::uint32_t holes = 0;
        Kind kind = Kind::afresh;
        bool is_at_entry = false;
    };

    Start start;
    /// Those that it took to frames from before it. The first is how it began.
    std::vector<Return> returns;
    /// Those that it left on the stack, the outermost first.
    std::vector<Return> frames;
    /// The function that a starter of tasks called.
    Root started;
};

/// Positions in a core's steps add these up, and so are the same however its runs are joined.
inline std::uint64_t length_of(const Step& step) {
    return step.kind == Step::Kind::run ? step.count : 1;
}

/// Cuts the steps of one core into turns. It goes by return addresses, so it needs no symbols.
class TurnCutter {
public:
    TurnCutter(Spots& spots, std::function<void(const Turn&)> take) : spots_(spots), take_(std::move(take)) {}

    /// They must have Detail::runs.
    void follow(const Stretch& stretch);
    void finish() { end_turn(); }

    /// Then it is not all that a task runs.
    bool was_seen_to_return(const Function& function) const { return returning_.contains(&function); }

private:
    using Link = Turn::Link;
    using Kind = Turn::Start::Kind;

    enum class Transfer : std::uint8_t {
        none,
        jump,
        indirect_call,
        function_return,
        exception_return,
        untraced
    };

    struct Frame {
        std::uint64_t address;
        Link link;
        /// Of a handler: it has loaded a stack pointer.
        bool may_switch = false;
        /// It has jumped back to what it interrupted, as to a scheduler's idle loop.
        bool has_gone_back = false;
        /// It came between the load of a stack pointer and the return, so the task below is no longer
        /// running.
        bool is_amid_switch = false;
    };

    /// What is known of a run from its code.
    struct Code {
        std::uint64_t start = 0;
        std::uint64_t end = 0;
        const Function* function = nullptr;
        bool loads_stack_pointer = false;
        bool starts_tasks = false;
    };

    static constexpr std::size_t none = SIZE_MAX;

    const Code& code_of(const Step& run);
    Root root_at(std::uint64_t address);
    std::size_t find_frame(std::uint64_t address) const;
    std::size_t find_handler(std::size_t reach) const;

    void take_run(const Step& run);
    void take_exception(std::uint64_t address);
    void push(const Frame& frame);
    void arrive(std::uint64_t address);
    void return_from_function(std::uint64_t address, bool has_loaded);
    void return_from_handler(std::uint64_t address, bool has_loaded);
    void unwind(std::uint64_t address);
    void add_return(std::uint64_t address, Link link);
    void cut(std::uint64_t address, Link link, Kind kind);
    void end_turn();

    Spots& spots_;
    std::function<void(const Turn&)> take_;
    std::vector<Code> codes_{4096};
    std::unordered_set<const Function*> returning_;

    Space* space_ = nullptr;
    std::uint64_t position_ = 0;
    std::uint32_t holes_ = 0;
    /// It has begun if it has `returns`.
    Turn turn_;
    std::vector<Frame> frames_;
    Transfer pending_ = Transfer::untraced;
    Code last_;
    /// How many frames there were when a function that is still running loaded a stack pointer.
    std::size_t loaded_at_ = none;
    std::uint64_t loaded_position_ = 0;
    /// Where tasks were preempted amid a switch to them.
    std::unordered_set<std::uint64_t> amid_switch_;
    /// The turn began at such a place, and so its next return is the one that it waited for.
    bool finishes_switch_ = false;
};

}  // namespace braid::execution
