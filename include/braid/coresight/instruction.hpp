#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
namespace braid::coresight {

/// ThumbEE and Jazelle appear in packets, but their code cannot be followed.
enum class Isa : std::uint8_t { a32, t32, a64, thumb_ee, jazelle, unknown };

/// What an instruction means to a trace unit.
enum class InstructionType : std::uint8_t {
    other,
    branch,
    call,
    indirect_branch,
    indirect_call,
    function_return,  ///< RET, or in AArch32 the usual idioms: `BX LR`, `MOV PC, LR`, a pop into the PC
    exception_return,
    instruction_barrier,
    data_barrier,
    wait,
    transaction_start,
};

constexpr bool is_direct(InstructionType type) {
    return type == InstructionType::branch || type == InstructionType::call;
}

constexpr bool is_indirect(InstructionType type) {
    return type >= InstructionType::indirect_branch && type <= InstructionType::exception_return;
}

constexpr bool is_call(InstructionType type) {
    return type == InstructionType::call || type == InstructionType::indirect_call;
}

struct Instruction {
    std::uint64_t target = 0;  ///< Of a direct branch.
    InstructionType type = InstructionType::other;
    std::uint8_t size = 4;
    /// Its own encoding tests flags or a register. An IT block does not count.
    bool conditional = false;
    bool exchanges = false;  ///< A direct branch between A32 and T32.
    /// Its condition is a comparison of its own: CB<cc>, or an M-profile loop's count.
    bool compares = false;
};

/// `opcode` is the four bytes at `address`, little-endian. A 16-bit instruction ignores the upper two.
Instruction classify(Isa isa, std::uint64_t address, std::uint32_t opcode);

}  // namespace braid::coresight
#pragma GCC visibility pop
