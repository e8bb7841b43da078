#include "execution/stack_loads.hpp"

#include "coresight/isa/encodings.hpp"

namespace braid::execution {
namespace {

using coresight::isa::field;
using coresight::isa::matches;

constexpr std::uint32_t thumb_frame_pointer = 7;
constexpr std::uint32_t frame_pointer = 11;
constexpr std::uint32_t stack_pointer = 13;
constexpr std::uint32_t program_counter = 15;

bool is_foreign(std::uint32_t source) {
    return source != frame_pointer && source != stack_pointer && source != program_counter;
}

bool a32_loads_stack_pointer(std::uint32_t opcode) {
    if (opcode >> 28 == 15) return false;
    if (matches(opcode, 0x0feffff0, 0x01a0d000)) return is_foreign(field(opcode, 3, 0));  // MOV
    const std::uint32_t base = field(opcode, 19, 16);
    if (matches(opcode, 0x0fe0f000, 0x0280d000)) return is_foreign(base);  // ADD
    const bool loads = matches(opcode, 0x0e50f000, 0x0410d000) || matches(opcode, 0x0e50f010, 0x0610d000) ||
                       matches(opcode, 0x0e102000, 0x08102000);  // LDR, LDM
    return loads && base != frame_pointer && base != program_counter;
}

bool narrow_t32_loads_stack_pointer(std::uint32_t opcode) {
    const std::uint32_t source = field(opcode, 6, 3);
    return matches(opcode, 0xff87, 0x4685) && is_foreign(source) && source != thumb_frame_pointer;  // MOV
}

bool wide_t32_loads_stack_pointer(std::uint32_t opcode) {
    if (matches(opcode, 0xff70f000, 0xf850d000)) return field(opcode, 19, 16) != program_counter;  // LDR
    return matches(opcode, 0xfff0f37e, 0xf3808008);  // MSR to MSP or PSP, of either security state
}

/// An MSR to SP_EL0 or SP_EL1 is no sign of a switch: a kernel makes one on every return to a lower level.
bool a64_loads_stack_pointer(std::uint32_t opcode) {
    const std::uint32_t source = field(opcode, 9, 5);
    return matches(opcode, 0xff80001f, 0x9100001f) && source != 29 && source != 31;  // MOV, ADD
}

}  // namespace

bool loads_stack_pointer(Bytes code, InstructionSet set) {
    const auto halfword = [&](std::size_t at) -> std::uint32_t { return code[at] | code[at + 1] << 8; };
    for (std::size_t at = 0; at + 2 <= code.size(); at += 2) {
        const std::uint32_t first = halfword(at);
        if (set == InstructionSet::t32 && !coresight::isa::is_wide_t32(first)) {
            if (narrow_t32_loads_stack_pointer(first)) return true;
            continue;
        }
        at += 2;
        if (at + 2 > code.size()) break;
        const std::uint32_t second = halfword(at);
        if (set == InstructionSet::t32 ? wide_t32_loads_stack_pointer(first << 16 | second)
            : set == InstructionSet::a32
                ? a32_loads_stack_pointer(second << 16 | first)
                : set == InstructionSet::a64 && a64_loads_stack_pointer(second << 16 | first))
            return true;
    }
    return false;
}

}  // namespace braid::execution
