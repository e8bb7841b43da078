#pragma once

#include <braid/coresight/instruction.hpp>

#include <optional>
#include <span>
#include <string>
#include <vector>

/// Runs the programs of firmware/ in QEMU, and writes what they did as instruction trace.
namespace braid::test {

/// One instruction, and what came after it.
struct Executed {
    std::uint32_t address = 0;
    std::uint32_t stack_pointer = 0;
    bool is_thumb = false;
    coresight::Instruction instruction;

    /// A Cortex-M left a handler by it.
    bool leaves_handler = false;
    /// The number of an exception that came next, as on a Cortex-M.
    int exception = 0;
    /// The next instruction but for that exception; 0 if that was chained to another.
    std::uint32_t next = 0;
    bool is_next_thumb = false;
};

inline constexpr int supervisor_call = 11;

struct Emulation {
    std::string image;
    bool is_microcontroller = false;
    std::vector<Executed> instructions;
};

/// Nothing if QEMU or the compiler is missing.
std::optional<Emulation> emulate(const std::string& firmware, bool is_microcontroller);

/// Each starts with a synchronisation, which reports an overflow if `follows_loss`.
std::string encode_etm3(std::span<const Executed> instructions, bool is_microcontroller, bool follows_loss);
std::string encode_etm4(std::span<const Executed> instructions, bool is_microcontroller, bool follows_loss);

}  // namespace braid::test
