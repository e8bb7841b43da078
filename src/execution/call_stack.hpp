#pragma once

#include "execution/calls.hpp"

namespace braid::execution {

/// One thread's stack. A branch only says what kind it was; where it led is known when the next step arrives.
class CallStack {
public:
    explicit CallStack(Calls& calls) : calls_(calls) {}

    void follow(const Stretch& stretch);

    /// Ends every call, and starts again from nothing.
    void restart();

    /// Its core goes to another task just before `next`. It will go on at `address`, or never if that is 0.
    void suspend(const Step& next, std::uint64_t address);

    Time time() const { return time_; }
    bool is_running() const { return !is_paused_ && !is_fresh_; }

private:
    using Entry = Call::Entry;

    enum class Transfer : std::uint8_t {
        jump,
        indirect_jump,
        call,
        function_return,
        exception_return,
        resumption,
        /// To the frame that is on top, after other tasks have run.
        continuation
    };

    struct Frame {
        const Function* function;
        const Function* home;
        std::uint64_t return_address;  ///< 0 if not known
        std::uint64_t first_instruction;
        bool is_exception;
        bool is_missing;  ///< It stands for any number of calls in a file that is not at hand
        /// The handler below jumped to it, and ends with it.
        bool ends_handler = false;
    };

    /// Where `setjmp` returned, and to which frame.
    struct SavedContext {
        std::uint64_t address;
        std::size_t depth;
    };

    /// A transfer that was in a stub when a handler began.
    struct Passage {
        const Function* stub;
        std::uint64_t return_address;
        std::size_t depth;
        Transfer transfer;
    };

    /// A branch that goes astray is looked for in every frame, so this bounds time as well as memory.
    static constexpr std::size_t deepest = 1 << 16;
    /// How many frames the unwinder or `longjmp` has of its own.
    static constexpr std::size_t unwinder_depth = 6;

    Call describe(const Function* function, std::size_t depth, bool is_partial,
                  std::uint64_t instructions) const {
        return {function, time_,       instructions, static_cast<std::uint32_t>(depth),
                timing_,  Entry::call, is_partial};
    }

    void open_presumed();
    void push(const Spot& spot, std::uint64_t return_address, Entry entry, bool is_partial,
              bool is_late = false);
    void pop(bool is_partial);
    void pop_to(std::size_t depth, bool is_partial = false) {
        while (frames_.size() > depth) {
            pop(is_partial);
        }
    }
    void pop_call();
    std::vector<Frame>::reverse_iterator innermost_handler();
    bool pop_exception();
    void chain_handler();
    void return_from_handler(const Spot& spot);
    void replace(const Spot& spot);
    bool jump_within_handler(const Spot& spot);
    void settle(const Spot& spot);
    bool come_back(const Spot& spot, std::size_t limit);
    bool is_unwinding() const;

    void arrive(std::uint64_t address);
    void arrive_at(const Spot& spot);
    void return_to(const Spot& spot);
    void jump_to(const Spot& spot);
    void resume_at(const Spot& spot, std::uint64_t return_address, Entry entry);
    void pause();
    void take_other(const Step& step);
    void refuse_depth();

    // In call_stack_stubs.cpp.
    bool passes_stub(const Spot& spot);
    void resume_passage(const Spot& spot);
    void show_stub();

    Calls& calls_;
    Owner owner_;
    std::vector<Frame> frames_;
    std::vector<const Function*> presumed_;  ///< Begun, and below `frames_`, but not yet returned to
    std::vector<SavedContext> contexts_;
    std::vector<Passage> passages_;
    std::uint32_t start_count_ = 0;
    bool is_fresh_ = true;
    bool has_lost_ = false;
    std::uint64_t instructions_ = 0;
    std::uint64_t first_instruction_ = 0;
    Time time_ = 0;
    Timing timing_ = Timing::unaligned;

    Transfer pending_ = Transfer::resumption;
    std::uint64_t return_address_ = 0;  ///< Of a pending call
    const Function* stub_ = nullptr;    ///< That the pending transfer is passing through
    Time stub_time_ = 0;                ///< When tracing paused in `stub_`
    Timing stub_timing_ = Timing::unaligned;
    bool is_paused_ = false;
    bool is_interrupted_ = false;
    bool is_thumb_ = false;  ///< Where it last arrived
    std::uint64_t interrupted_at_ = 0;
    /// Addresses to which a jump changes nothing.
    std::uint64_t low_ = 0;
    std::uint64_t size_ = 0;
};

}  // namespace braid::execution
