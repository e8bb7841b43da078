#pragma once

#include <linux/perf_event.h>

#include <cstdint>

namespace braid::kernel_abi {

/// braid's own: it ends a call chain whose outer callers are not known. It is the highest number that perf
/// takes for an address, since perf discards a chain with a context that it does not know.
inline constexpr std::uint64_t cut_chain_mark = std::uint64_t{PERF_CONTEXT_MAX} - 1;

/// What the kernel cuts a chain at unless kernel.perf_event_max_stack was changed.
inline constexpr std::uint16_t usual_max_stack = PERF_MAX_STACK_DEPTH;

/// The thread's own state, as a sample has it.
struct UserRegisters {
    /// PERF_SAMPLE_REGS_ABI_…
    std::uint64_t abi = PERF_SAMPLE_REGS_ABI_NONE;
    /// The attribute's `sample_regs_user`.
    std::uint64_t mask = 0;
    /// Eight bytes for each bit of the mask.
    const std::uint8_t* values = nullptr;
};

}  // namespace braid::kernel_abi
