#pragma once

#include <braid/coresight/instruction.hpp>

#include <span>
#include <string_view>

/// What threads executed, whichever processor and protocol reported it.
#include "process/lives.hpp"

namespace braid::execution {

using coresight::InstructionType;
using timeline::Time;

using process::Thread;

class Space;

/// Times that come from a trace are kept within this of 0, so that their differences cannot overflow.
inline constexpr Time furthest_time = timeline::end_of_time / 2;

/// How well a time is known.
enum class Timing : std::uint8_t {
    exact,         ///< The trace has a timestamp here
    interpolated,  ///< Between or beside timestamps, by the number of instructions
    unaligned,     ///< In the right order, but no timestamp ties it to the timeline's clock
};

inline std::string_view name_of(Timing timing) {
    static constexpr std::string_view names[] = {"exact", "interpolated", "unaligned"};
    return names[static_cast<std::size_t>(timing)];
}

enum class InstructionSet : std::uint8_t { a32, t32, a64, x86_32, x86_64, unknown };

/// How much a reader needs to know of each run.
enum class Detail : std::uint8_t {
    runs,
    /// Runs may be joined while they stay within a function. Then not all from `start` to `end` has run.
    transfers,
    /// Only how often each has run, and after which.
    counts,
};

struct Step {
    enum class Kind : std::uint8_t {
        /// `count` instructions ran from `start` up to `end`. Only the last can be a branch: `type`, `size`
        /// and `taken` describe it.
        run,
        /// Under Detail::counts: the runs after the one before were given to Lanes::count. This repeats the
        /// last.
        counted,
        /// An interrupt, fault or system call. It will return to `start`, which is 0 if not known.
        exception,
        exception_return,  ///< Follows the run that returned
        /// What the thread did next was not traced, by design: a filter, or a turn off the processor.
        pause,
        lost,        ///< Trace is missing or cannot be followed here
        unreadable,  ///< Execution reached `start`, for which there is no code
        /// Software wrote `start`, of `size` bits, to channel `count` of master `end`.
        stm_message,
        itm_message,
        hardware_message,  ///< From the DWT, with its discriminator in `count`
        instrumentation,   ///< TRCIT
    };

    std::uint64_t start = 0;
    std::uint64_t end = 0;
    Time time = 0;  ///< When it began. A Lane sets this and `timing`.
    std::uint32_t count = 0;
    Kind kind = Kind::run;
    InstructionType type = InstructionType::other;
    std::uint8_t size = 0;
    InstructionSet set = InstructionSet::unknown;
    bool taken = false;
    Timing timing = Timing::unaligned;

    bool is_message() const { return kind >= Kind::stm_message; }
    bool branches() const {
        // From `branch` to `exception_return`.
        return (static_cast<unsigned>(taken) * static_cast<unsigned>(type)) - 1 <
               static_cast<unsigned>(InstructionType::exception_return);
    }
};

/// The event's name, for a step that is a message.
constexpr std::string_view name_of_message(Step::Kind kind) {
    constexpr std::string_view names[] = {"stm:message", "itm:message", "itm:hardware",
                                          "ete:instrumentation"};
    return names[static_cast<int>(kind) - static_cast<int>(Step::Kind::stm_message)];
}

/// Who ran, where, and with what code in view. Neither pointer is ever null.
struct Owner {
    const Thread* thread = nullptr;
    Space* space = nullptr;
    std::int32_t cpu = timeline::no_id;

    bool operator==(const Owner&) const = default;
};

/// Consecutive steps of one thread.
struct Stretch {
    Owner owner;
    std::span<const Step> steps;
};

}  // namespace braid::execution
