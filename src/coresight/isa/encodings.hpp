#pragma once

#include <braid/coresight/instruction.hpp>

// The instructions that matter to trace, by the encoding groups of the Arm Architecture Reference Manuals
// (DDI 0487 C4, F3 and F4; DDI 0553 C2). They are inline because walking cold code is a hot loop.

namespace braid::coresight::isa {

using enum InstructionType;

constexpr bool matches(std::uint32_t opcode, std::uint32_t mask, std::uint32_t value) {
    return (opcode & mask) == value;
}

constexpr std::uint32_t field(std::uint32_t opcode, int high, int low) {
    return opcode >> low & ((2U << (high - low)) - 1);
}

constexpr std::int64_t sign_extend(std::uint32_t value, int width) {
    return static_cast<std::int32_t>(value << (32 - width)) >> (32 - width);
}

constexpr InstructionType a64_register_branch(std::uint32_t opcode) {
    // BR and BLR: plain, authenticated with zero, and authenticated with a register.
    if (matches(opcode, 0xffdffc1f, 0xd61f0000) || matches(opcode, 0xffdff81f, 0xd61f081f) ||
        matches(opcode, 0xffdff800, 0xd71f0800)) {
        return opcode & 1U << 21 ? indirect_call : indirect_branch;
    }
    // RET; RETAA, RETAB and their SPPCR forms.
    if (matches(opcode, 0xfffffc1f, 0xd65f0000) || matches(opcode, 0xfffffbe0, 0xd65f0be0)) {
        return function_return;
    }
    // ERET; ERETAA and ERETAB; TEXIT.
    if (opcode == 0xd69f03e0 || matches(opcode, 0xfffffbff, 0xd69f0bff) ||
        matches(opcode, 0xfffffbff, 0xd6ff03e0)) {
        return exception_return;
    }
    return other;
}

constexpr InstructionType a64_system(std::uint32_t opcode) {
    if (matches(opcode, 0xfffff0ff, 0xd50330df)) return instruction_barrier;
    if (matches(opcode, 0xfffff0df, 0xd503309f)) return data_barrier;
    // WFE and WFI; WFET and WFIT.
    if (opcode == 0xd503205f || opcode == 0xd503207f || matches(opcode, 0xffffffc0, 0xd5031000)) return wait;
    return matches(opcode, 0xffffffe0, 0xd5233060) ? transaction_start : other;
}

constexpr Instruction classify_a64(std::uint64_t address, std::uint32_t opcode) {
    const auto target = [&](int high, int low) {
        return address + sign_extend(field(opcode, high, low), high - low + 1) * 4;
    };
    if (matches(opcode, 0x7c000000, 0x14000000)) return {target(25, 0), opcode >> 31 ? call : branch};
    // B.cond and BC.cond; CBZ and CBNZ.
    if (matches(opcode, 0xff000000, 0x54000000) || matches(opcode, 0x7e000000, 0x34000000)) {
        return {target(23, 5), branch, 4, true};
    }
    if (matches(opcode, 0x7e000000, 0x36000000)) return {target(18, 5), branch, 4, true};  // TBZ, TBNZ
    // CB<cc> with a register or an immediate; CBB<cc> and CBH<cc>.
    if (matches(opcode, 0x7f00c000, 0x74000000) || matches(opcode, 0x7f004000, 0x75000000) ||
        matches(opcode, 0xff008000, 0x74008000)) {
        return field(opcode, 23, 22) == 0b10 ? Instruction{}
                                             : Instruction{target(13, 5), branch, 4, true, false, true};
    }
    if (matches(opcode, 0xffc0001f, 0x5500001f)) return {0, function_return};  // RETAASPPC, RETABSPPC
    return {0, matches(opcode, 0xfe000000, 0xd6000000) ? a64_register_branch(opcode) : a64_system(opcode)};
}

/// The option field of DSB, DMB and ISB.
constexpr InstructionType barrier_type(std::uint32_t opcode) {
    const std::uint32_t operation = field(opcode, 7, 4);
    return operation == 6 ? instruction_barrier : operation == 4 || operation == 5 ? data_barrier : other;
}

/// The barriers that predate their own instructions, as writes to CP15. The encoding is shared with T32.
constexpr InstructionType coprocessor_barrier_type(std::uint32_t opcode) {
    if (matches(opcode, 0x0fff0fff, 0x0e070f95)) return instruction_barrier;
    return matches(opcode, 0x0fff0fdf, 0x0e070f9a) ? data_barrier : other;
}

constexpr InstructionType a32_data_processing(std::uint32_t opcode) {
    if (matches(opcode, 0x0ff000f0, 0x01200010))
        return field(opcode, 3, 0) == 14 ? function_return : indirect_branch;
    if (matches(opcode, 0x0ff000f0, 0x01200020)) return indirect_branch;  // BXJ
    if (matches(opcode, 0x0ff000f0, 0x01200030)) return indirect_call;
    if (matches(opcode, 0x0ff000f0, 0x01600060)) return exception_return;
    if (matches(opcode, 0x0ffffffe, 0x0320f002)) return wait;
    if (field(opcode, 15, 12) != 15) return other;
    // Comparisons and the miscellaneous group write no register; the extra loads and multiplies cannot write
    // the PC.
    if (field(opcode, 24, 23) == 0b10 || matches(opcode, 0x02000090, 0x00000090)) return other;
    if (opcode & 1U << 20) return exception_return;
    return matches(opcode, 0x0ff00fff, 0x01a0000e) ? function_return : indirect_branch;
}

constexpr InstructionType a32_type(std::uint32_t opcode) {
    switch (field(opcode, 27, 25)) {
        case 0b000:
        case 0b001:
            return a32_data_processing(opcode);
        case 0b010:  // LDR with an immediate
            if (!matches(opcode, 0x0050f000, 0x0010f000)) return other;
            return matches(opcode, 0x01ff0000, 0x009d0000) ? function_return : indirect_branch;
        case 0b011:  // LDR with a register
            return matches(opcode, 0x0050f010, 0x0010f000) ? indirect_branch : other;
        case 0b100:  // LDM
            if (!matches(opcode, 0x00108000, 0x00108000)) return other;
            if (opcode & 1U << 22) return exception_return;
            return matches(opcode, 0x01ff2000, 0x00bd0000) ? function_return : indirect_branch;
        case 0b101:
            return opcode & 1U << 24 ? call : branch;
        default:
            return coprocessor_barrier_type(opcode);
    }
}

constexpr Instruction classify_a32(std::uint64_t address, std::uint32_t opcode) {
    const auto target = static_cast<std::uint32_t>(address + 8 + sign_extend(opcode, 24) * 4);
    if (opcode >> 28 != 15) {
        const InstructionType type = a32_type(opcode);
        return {is_direct(type) ? target : 0, type, 4, opcode >> 28 != 14};
    }
    if (matches(opcode, 0x0e000000, 0x0a000000))
        return {target + field(opcode, 24, 24) * 2, call, 4, false, true};
    if (matches(opcode, 0x0e500000, 0x08100000)) return {0, exception_return};  // RFE
    return {0, matches(opcode, 0x0ff00000, 0x05700000) ? barrier_type(opcode) : other};
}

constexpr Instruction classify_narrow_t32(std::uint32_t next, std::uint32_t opcode) {
    const auto relative = [&](std::int64_t distance, bool conditional) {
        return Instruction{static_cast<std::uint32_t>(next + distance), branch, 2, conditional};
    };
    InstructionType type = other;
    switch (opcode >> 12) {
        case 0x4:
            if (opcode == 0x46f7 || matches(opcode, 0xfff8, 0x4770)) {
                type = function_return;
            } else if (matches(opcode, 0xff80, 0x4780)) {  // BLX, BLXNS
                type = indirect_call;
            } else if (matches(opcode, 0xff80, 0x4700) || matches(opcode, 0xfd87, 0x4487)) {  // BX; ADD, MOV
                type = indirect_branch;
            }
            break;
        case 0xb:
            if (matches(opcode, 0x0500, 0x0100)) {  // CBZ, CBNZ
                return relative(field(opcode, 9, 9) << 6 | field(opcode, 7, 3) << 1, true);
            }
            if (matches(opcode, 0xff00, 0xbd00)) type = function_return;
            if (matches(opcode, 0xffef, 0xbf20)) type = wait;
            break;
        case 0xd:
            if (field(opcode, 11, 9) != 0b111) return relative(sign_extend(opcode, 8) * 2, true);
            break;
        case 0xe:
            return relative(sign_extend(opcode, 11) * 2, false);
    }
    return {0, type, 2};
}

/// The group "branches and miscellaneous control".
constexpr Instruction classify_t32_control(std::uint32_t next, std::uint32_t opcode) {
    const auto relative = [&](std::int64_t distance) { return static_cast<std::uint32_t>(next + distance); };
    const std::uint32_t sign = field(opcode, 26, 26);
    const std::uint32_t j1 = field(opcode, 13, 13);
    const std::uint32_t j2 = field(opcode, 11, 11);
    const std::uint32_t low = field(opcode, 10, 0) << 1;
    if (opcode & 0x5000) {
        const std::int64_t distance = sign_extend(
            sign << 24 | (j1 == sign) << 23 | (j2 == sign) << 22 | field(opcode, 25, 16) << 12 | low, 25);
        if (opcode & 0x1000) return {relative(distance), opcode & 0x4000 ? call : branch};
        if (!(opcode & 1)) return {relative(distance) & ~3U, call, 4, false, true};
        // Armv8.1-M's loops take the encodings that BLX leaves undefined.
        const std::int64_t loop = field(opcode, 10, 1) << 2 | j2 << 1;
        if (matches(opcode, 0xfffff000, 0xf02fc000)) return {relative(-loop), branch};  // LE without a count
        if (matches(opcode, 0xffeff000, 0xf00fc000))
            return {relative(-loop), branch, 4, true, false, true};  // LE, LETP
        if (matches(opcode, 0xffc0f000, 0xf000c000) || matches(opcode, 0xfff0f000, 0xf040c000)) {
            return {relative(loop), branch, 4, true, false, true};  // WLSTP, WLS
        }
        return {};
    }
    if (field(opcode, 25, 23) != 0b111) {
        const std::uint32_t distance = sign << 20 | j2 << 19 | j1 << 18 | field(opcode, 21, 16) << 12 | low;
        return {relative(sign_extend(distance, 21)), branch, 4, true};
    }
    if (matches(opcode, 0xfff00000, 0xf3c00000)) return {0, indirect_branch};   // BXJ
    if (matches(opcode, 0xfff00000, 0xf3d00000)) return {0, exception_return};  // SUBS PC, LR
    if (matches(opcode, 0xfff00000, 0xf3b00000)) return {0, barrier_type(opcode)};
    return {0, matches(opcode, 0xfffffffe, 0xf3af8002) ? wait : other};
}

constexpr InstructionType wide_t32_type(std::uint32_t opcode) {
    if (matches(opcode, 0xff70f000, 0xf850f000)) {  // LDR
        return matches(opcode, 0x008f0f00, 0x000d0b00) ? function_return : indirect_branch;
    }
    if (matches(opcode, 0xfff0ffe0, 0xe8d0f000)) return indirect_branch;  // TBB, TBH
    if (matches(opcode, 0xfe508000, 0xe8108000)) {
        if (field(opcode, 24, 24) == field(opcode, 23, 23)) return exception_return;  // RFE
        // LDM. With the PC as its base it is CLRM, where bit 15 stands for the flags.
        if (field(opcode, 19, 16) == 15) return other;
        return opcode >> 16 == 0xe8bd ? function_return : indirect_branch;
    }
    return opcode >> 28 == 14 ? coprocessor_barrier_type(opcode) : other;
}

/// 0 or 1.
constexpr std::uint32_t is_wide_t32(std::uint32_t first_halfword) {
    return ((first_halfword & 0xffff) + 0x1800) >> 16;
}

constexpr Instruction classify_t32(std::uint64_t address, std::uint32_t bytes) {
    const auto next = static_cast<std::uint32_t>(address + 4);
    if (!is_wide_t32(bytes)) return classify_narrow_t32(next, bytes & 0xffff);
    const std::uint32_t opcode = bytes << 16 | bytes >> 16;
    if (matches(opcode, 0xf8008000, 0xf0008000)) return classify_t32_control(next, opcode);
    return {0, wide_t32_type(opcode)};
}

}  // namespace braid::coresight::isa
