#pragma once

#include <braid/coresight/element.hpp>

#include <cstdint>
#include <string_view>

#pragma GCC visibility push(default)
namespace braid::coresight {

/// Packets are named by meaning, and `header` tells their encodings apart. Compression is undone: addresses,
/// timestamps and cycle counts are whole. Later versions may add kinds.
enum class PacketKind : std::uint8_t {
    alignment,  ///< A-sync and its kin
    bad,        ///< `reason`
    ignore,
    trace_info,        ///< `value` is INFO, `resolved` the speculation depth, `cycles` the threshold
    instruction_sync,  ///< `address`, `isa`, `context`, `reason`
    trace_on,
    overflow,
    discard,
    atoms,    ///< `count` outcomes in `value`, oldest in bit 0; 1 means executed
    address,  ///< `address`, `isa`; may have a context, and in ETMv3 and PTM an exception's number in `value`
    source_address,  ///< `address`, `isa`
    waypoint,        ///< `address`, `isa`
    q,               ///< `count` instructions; may have an address
    context,
    exception,  ///< `value` is its number
    exception_return,
    function_return,
    commit,      ///< `resolved` elements
    cancel,      ///< `resolved` elements
    mispredict,  ///< Atoms as in `atoms`; then `resolved` elements are cancelled and an atom is inverted
    timestamp,
    timestamp_marker,
    cycle_count,  ///< `cycles`; also commits `resolved` elements
    event,        ///< `value`
    trigger,
    transaction_start,
    transaction_commit,
    transaction_failure,
    instrumentation,  ///< `value`; `count` is the exception level
    // STM and ITM. A payload is `count` bits in `value`.
    version,
    master,
    channel,
    data,  ///< In ITM, `address` is the port within its page
    flag,
    frequency,
    master_error,
    global_error,
    hardware_data,          ///< `address` is the discriminator
    local_timestamp,        ///< `value` is the step, `count` the TC field
    global_timestamp_low,   ///< `count` bits in `value`
    global_timestamp_high,  ///< `value` is bits 63:26
    extension,              ///< `value`; `count` is the SH bit
};

std::string_view name_of(PacketKind kind);

struct Packet {
    enum Flag : std::uint16_t {
        has_address = 1 << 0,
        has_context = 1 << 1,
        has_cycles = 1 << 2,
        has_timestamp = 1 << 3,
        has_exception = 1 << 4,
        cancels = 1 << 5,            ///< ETMv3: the last instruction did not complete
        at_branch_target = 1 << 6,   ///< ETMv4: the exception's address is also the last branch's target
        address_follows = 1 << 7,    ///< ETMv4: the next address packet completes this one
        cycle_per_atom = 1 << 8,     ///< ETMv3: each atom took one cycle; otherwise the first took `cycles`
        changes_isa = 1 << 9,        ///< ETMv3 and PTM: the last address was in another instruction set
        marked = 1 << 10,            ///< STM
        high_bits_follow = 1 << 11,  ///< ITM: the global timestamp wrapped
    };

    std::uint64_t offset = 0;  ///< In the capture
    std::uint64_t address = 0;
    std::uint64_t value = 0;
    std::uint64_t timestamp = 0;
    std::uint32_t count = 0;
    std::uint32_t cycles = 0;
    std::uint32_t resolved = 0;
    Context context;
    PacketKind kind = PacketKind::bad;
    std::uint8_t source = 0;
    /// ETMv4 and ETE only tell `t32` from the rest, given as `a32`: the context decides on A64.
    Isa isa = Isa::unknown;
    Reason reason = Reason::none;
    std::uint16_t header = 0;  ///< The first byte, or STM's opcode
    std::uint16_t flags = 0;

    bool has(Flag flag) const { return (flags & flag) != 0; }

    bool operator==(const Packet&) const = default;
};

}  // namespace braid::coresight
#pragma GCC visibility pop
