// The DWARF expressions that call frame information uses (DWARF 5, section 2.5.1), as in PLTs, signal frames
// and functions that realign the stack.

#include <dwarf.h>

#include "symbols/unwind/frame_rule.hpp"

namespace braid::symbols {
namespace {

std::optional<std::uint64_t> combine_operands(std::uint8_t code, std::uint64_t left, std::uint64_t right) {
    const auto order = static_cast<std::int64_t>(left) <=> static_cast<std::int64_t>(right);
    switch (code) {
        case DW_OP_and:
            return left & right;
        case DW_OP_or:
            return left | right;
        case DW_OP_xor:
            return left ^ right;
        case DW_OP_plus:
            return left + right;
        case DW_OP_minus:
            return left - right;
        case DW_OP_mul:
            return left * right;
        case DW_OP_shl:
            return right < 64 ? left << right : 0;
        case DW_OP_shr:
            return right < 64 ? left >> right : 0;
        case DW_OP_eq:
            return std::is_eq(order);
        case DW_OP_ne:
            return std::is_neq(order);
        case DW_OP_lt:
            return std::is_lt(order);
        case DW_OP_le:
            return std::is_lteq(order);
        case DW_OP_gt:
            return std::is_gt(order);
        case DW_OP_ge:
            return std::is_gteq(order);
        default:
            return std::nullopt;
    }
}

}  // namespace

std::optional<std::uint64_t> evaluate(std::span<const Operation> expression, const Architecture& architecture,
                                      const Registers& registers, const StackMemory& stack,
                                      std::uint64_t cfa) {
    std::array<std::uint64_t, 16> operands{};
    std::size_t count = 0;
    const auto from_register = [&](std::uint64_t number, std::uint64_t offset) {
        const Slot slot = architecture.slot_of(number);
        return registers.has(slot) ? std::optional(registers[slot] + offset) : std::nullopt;
    };
    for (const auto& [code, first, second] : expression) {
        std::optional<std::uint64_t> result;
        if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
            result = code - DW_OP_lit0;
        } else if (code >= DW_OP_const1u && code <= DW_OP_consts) {
            result = first;
        } else if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
            result = from_register(code - DW_OP_breg0, first);
        } else if (code == DW_OP_bregx) {
            result = from_register(first, second);
        } else if (code == DW_OP_call_frame_cfa) {
            result = cfa;
        } else if (count == 0) {
            return std::nullopt;
        } else if (code == DW_OP_drop) {
            --count;
            continue;
        } else if (code == DW_OP_dup) {
            result = operands[count - 1];
        } else if (code == DW_OP_deref) {
            result = stack.read(operands[--count]);
        } else if (code == DW_OP_plus_uconst) {
            result = operands[--count] + first;
        } else if (count >= 2) {
            count -= 2;
            result = combine_operands(code, operands[count], operands[count + 1]);
        }
        if (!result || count == operands.size()) return std::nullopt;
        operands[count++] = architecture.word_size == 8 ? *result : *result & UINT32_MAX;
    }
    return count == 0 ? std::nullopt : std::optional(operands[count - 1]);
}

}  // namespace braid::symbols
