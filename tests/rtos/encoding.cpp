// The plainest packets of ETMv3 (IHI 0014Q, chapter 7) and ETMv4 (IHI 0064H, chapter 6).

#include "emulation.hpp"

namespace braid::test {
namespace {

using coresight::InstructionType;

void put_bytes(std::string& bytes, std::initializer_list<std::uint32_t> values) {
    for (const std::uint32_t value : values) {
        bytes += static_cast<char>(value);
    }
}

bool is_branch(const Executed& executed) {
    return is_direct(executed.instruction.type) || is_indirect(executed.instruction.type);
}

bool is_passed_over(const Executed& executed) {
    const bool may_fail = executed.instruction.conditional || executed.is_thumb;
    return is_branch(executed) && may_fail && executed.next == executed.address + executed.instruction.size &&
           !(executed.instruction.type == InstructionType::branch &&
             executed.instruction.target == executed.next);
}

bool needs_address(const Executed& executed) {
    return is_indirect(executed.instruction.type) && !is_passed_over(executed) && executed.next != 0;
}

void put_etm3_branch(std::string& bytes, std::uint32_t address, bool is_thumb, bool has_exception) {
    const std::uint32_t bits = address >> (is_thumb ? 1 : 2);
    put_bytes(bytes, {bits << 1 | 0x81, bits >> 6 | 0x80, bits >> 13 | 0x80, bits >> 20 | 0x80,
                      bits >> 27 | (is_thumb ? 0x10 : 0x08) | (has_exception ? 0x40 : 0)});
}

/// `header` is that of the A32 form.
void put_etm4_address(std::string& bytes, std::uint32_t header, std::uint32_t address, bool is_thumb) {
    put_bytes(bytes, {header + is_thumb, address >> (is_thumb ? 1 : 2) & 0x7f,
                      is_thumb ? address >> 8 : address >> 9 & 0x7f, address >> 16, address >> 24});
}

}  // namespace

std::string encode_etm3(std::span<const Executed> instructions, bool is_microcontroller, bool follows_loss) {
    constexpr std::uint32_t executed_atom = 0x84;
    std::string bytes;
    const std::uint32_t start = instructions.front().address | instructions.front().is_thumb;
    put_bytes(bytes, {0, 0, 0, 0, 0, 0x80, 0x08, follows_loss ? 0x41U : 0x21U, start, start >> 8, start >> 16,
                      start >> 24});
    for (std::size_t index = 0; index + 1 < instructions.size(); ++index) {
        const Executed& each = instructions[index];
        put_bytes(bytes, {is_passed_over(each) ? 0xc0 : executed_atom});
        if (each.leaves_handler) put_bytes(bytes, {0x76});
        if (needs_address(each)) put_etm3_branch(bytes, each.next, each.is_next_thumb, false);
        if (each.exception == 0) continue;
        // A Cortex-R traces the instruction that an interrupt stops, and then takes it back.
        const bool cancels = !is_microcontroller && each.exception != supervisor_call;
        if (cancels) put_bytes(bytes, {executed_atom});
        put_etm3_branch(bytes, instructions[index + 1].address, instructions[index + 1].is_thumb, true);
        const std::uint32_t number = is_microcontroller ? each.exception : cancels ? 14 : 10;
        put_bytes(bytes, {number << 1 | (cancels ? 0x20 : 0)});
    }
    return bytes;
}

std::string encode_etm4(std::span<const Executed> instructions, bool is_microcontroller, bool follows_loss) {
    constexpr std::uint32_t address_header = 0x9a;
    constexpr std::uint32_t chained_address = 0xfffffffe;
    std::string bytes;
    if (follows_loss) put_bytes(bytes, {0, 0x05});
    bytes.append(11, '\0');
    put_bytes(bytes, {0x80, 0x01, 0x01, 0, 0x04});
    put_etm4_address(bytes, 0x82, instructions.front().address, instructions.front().is_thumb);
    put_bytes(bytes, {is_microcontroller ? 0U : 1U});
    for (std::size_t index = 0; index + 1 < instructions.size(); ++index) {
        const Executed& each = instructions[index];
        if (is_branch(each) || each.instruction.type == InstructionType::instruction_barrier)
            put_bytes(bytes, {is_passed_over(each) ? 0xf6U : 0xf7U});
        if (each.leaves_handler || each.instruction.type == InstructionType::exception_return)
            put_bytes(bytes, {0x07});
        if (needs_address(each)) put_etm4_address(bytes, address_header, each.next, each.is_next_thumb);
        if (each.exception == 0) continue;
        const std::uint32_t number = is_microcontroller                  ? each.exception
                                     : each.exception == supervisor_call ? 2
                                                                         : 14;
        put_bytes(bytes, {0x06, number << 1 | 1});
        put_etm4_address(bytes, address_header, each.next != 0 ? each.next : chained_address,
                         each.is_next_thumb);
        put_etm4_address(bytes, address_header, instructions[index + 1].address,
                         instructions[index + 1].is_thumb);
    }
    return bytes;
}

}  // namespace braid::test
