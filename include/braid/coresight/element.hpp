#pragma once

#include <braid/coresight/instruction.hpp>

#include <cstdint>
#include <string_view>

#pragma GCC visibility push(default)
namespace braid::coresight {

enum class Security : std::uint8_t { secure, non_secure, root, realm };

/// The state in which code ran.
struct Context {
    std::uint32_t context_id = 0;
    std::uint32_t vmid = 0;
    std::int8_t exception_level = -1;  ///< -1 where the protocol does not say.
    Security security = Security::secure;
    bool is_64_bit = false;
    bool has_context_id = false;
    bool has_vmid = false;

    bool operator==(const Context&) const = default;
};

/// Why trace stopped, started or could not be followed.
enum class Reason : std::uint8_t {
    none,
    start,
    reset,
    overflow,
    discard,
    debug_exit,
    // The stream is unusable until it synchronises again.
    bad_packet,
    bad_speculation,
    data_trace,
    conditional_trace,
    // The code cannot be followed until the next address.
    missing_memory,
    zeros,
    runaway,
    unsupported_isa,
    empty_return_stack,
    untold_target,  ///< The element's other members describe a straight run from the branch, which is a guess
    // Decoding goes on, but may be wrong until the next address.
    stale_return_stack,
};

std::string_view describe(Reason reason);

/// Later versions may add kinds. Each comment names the members that the kind fills.
enum class ElementKind : std::uint8_t {
    range,  ///< `count` instructions ran, from `start` up to `end`; `isa`; `type` and `size` of the last
    unknown_path,      ///< `count` instructions ran from `start` by an untraced path; `end` is the next
    context,           ///< `context()`, `isa`
    exception,         ///< `number()`; with `has_address`, `end` is the preferred return address.
                       ///< ETMv3 traces none, and `start` is then the next instruction, or 0
    exception_return,  ///< Follows the range of the returning instruction
    trace_on,          ///< Execution before this was not traced: `reason`
    no_sync,           ///< Nothing is known until the stream synchronises: `reason`
    end_of_trace,      ///< `reason` is `overflow` if the trace ended in one
    missing_memory,    ///< No image holds `start`; `count` is the `Space` that was searched
    unknown_address,   ///< Instructions ran at an address that the trace has not given
    problem,           ///< The code at `start` cannot be followed with confidence: `reason`
    timestamp,         ///< `timestamp()`; `start` is the value as sent, before Gray decoding
    local_timestamp,   ///< ITM: `timestamp()` sums the steps, `count` is this step, `size` its TC field
    timestamp_marker,  ///< The place to which the next timestamp belongs
    cycle_count,       ///< `cycles`
    event,             ///< `number()` has a bit for each event
    trigger,
    transaction_active,  ///< Trace began inside a transaction
    transaction_start,
    transaction_commit,
    transaction_failure,  ///< The ranges since `transaction_start` were rolled back
    instrumentation,      ///< TRCIT: `payload()`; `number()` is the exception level
    message,              ///< STM and ITM: `payload()` of `size` bits, `channel()`, `master()`, `timestamp()`
    hardware_message,     ///< DWT: `payload()` of `size` bits; `number()` is the discriminator
};

std::string_view name_of(ElementKind kind);

/// One thing that happened, whatever protocol reported it.
struct Element {
    /// Look at `kind` first: one that a later version adds may give these bits other meanings.
    enum Flag : std::uint16_t {
        taken = 1 << 0,        ///< The range's last instruction passed its condition
        conditional = 1 << 1,  ///< As in `Instruction`
        exchanges = 1 << 2,    ///< As in `Instruction`
        has_cycles = 1 << 3,   ///< `cycles` is set; a trace unit that lost count gives 0
        has_address = 1 << 4,
        at_branch_target = 1 << 5,  ///< The exception came before anything ran at the last branch's target
        implied = 1 << 6,           ///< A PTM context change that came with an address
        has_timestamp = 1 << 7,
        has_master = 1 << 8,
        marked = 1 << 9,
        is_trigger = 1 << 10,
        is_frequency = 1 << 11,
        master_error = 1 << 12,
        global_error = 1 << 13,
        after_overflow = 1 << 14,  ///< ITM dropped packets before this one
        compares = 1 << 15,        ///< As in `Instruction`
    };

    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint32_t count = 0;
    std::uint32_t cycles = 0;
    ElementKind kind = ElementKind::range;
    std::uint8_t source = 0;  ///< The trace ID
    Isa isa = Isa::unknown;
    InstructionType type = InstructionType::other;
    std::uint8_t size = 0;
    Reason reason = Reason::none;
    std::uint16_t flags = 0;
    std::uint64_t offset = 0;  ///< Where its packet starts in the capture

    bool has(Flag flag) const { return (flags & flag) != 0; }
    std::uint32_t number() const { return count; }
    std::uint64_t timestamp() const { return end; }
    std::uint64_t payload() const { return start; }
    std::uint16_t channel() const { return static_cast<std::uint16_t>(count); }
    std::uint16_t master() const { return static_cast<std::uint16_t>(count >> 16); }
    Context context() const;

    bool operator==(const Element&) const = default;
};

}  // namespace braid::coresight
#pragma GCC visibility pop
