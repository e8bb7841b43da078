#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// Makes simulated Arm instruction trace. It shares no code with the decoder, so that their agreement means
/// something.
namespace braid::simulate {

enum class InstructionSet : std::uint8_t { a32, t32, a64 };

struct Place {
    std::uint64_t address = 0;
    InstructionSet set = InstructionSet::a64;

    bool operator==(const Place&) const = default;
    bool is_in_kernel() const { return address >> 63 != 0; }
};

/// What a block's last instruction is.
enum class Ending : std::uint8_t { plain, direct_branch, indirect_branch, barrier, system_call };

/// Instructions that QEMU runs in one go. Only the last can branch.
struct Block {
    std::vector<std::uint64_t> instructions;  ///< Their addresses
    std::uint64_t end = 0;
    std::uint64_t target = 0;  ///< Of a direct branch
    InstructionSet set = InstructionSet::a64;
    Ending ending = Ending::plain;
    bool conditional = false;
    bool links = false;
    /// Code that lies in no file is left out, as an address filter would.
    bool traced = true;

    Place start() const { return {instructions.front(), set}; }

    /// Whether the last instruction branched, given where execution went on.
    bool branched_to(std::uint64_t next) const {
        if (ending != Ending::direct_branch && ending != Ending::indirect_branch) return false;
        return next != end || !conditional;
    }
};

/// Blocks that one thread ran without leaving user space.
struct Stretch {
    enum class Stop : std::uint8_t { system_call, interrupt, untraced_code };

    std::uint32_t thread = 0;  ///< An index into `Execution::threads`
    std::uint64_t time = 0;    ///< The earliest at which it can start, in nanoseconds
    std::vector<std::uint32_t> blocks;
    Stop stop = Stop::system_call;
    Place next;  ///< What would have run after the last block
};

/// Part of a file, mapped as code.
struct Mapping {
    std::string path;
    std::string build_id;  ///< Hexadecimal
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::uint64_t offset = 0;
    std::uint64_t time = 0;
};

/// What one process executed. An instruction takes a nanosecond.
struct Execution {
    std::string name;
    bool is_64_bit = true;
    std::vector<std::uint32_t> threads;  ///< Their IDs; the first is the process's
    std::vector<Mapping> mappings;
    std::vector<Block> blocks;
    std::vector<Stretch> stretches;  ///< In order of time
    std::uint64_t start_time = 0;
    /// Blocks that a signal may have cut short. QEMU does not log where, so they are left out.
    std::uint64_t cut_blocks = 0;
    int status = 0;  ///< As a shell reports it
};

}  // namespace braid::simulate
