#include "symbols/line_program.hpp"

#include <dwarf.h>

#include <utility>

#include "base/leb128.hpp"

namespace braid::symbols {
namespace {

std::uint64_t take_leb128(ByteReader& reader, bool is_signed = false) {
    const Leb128 number = read_leb128(reader.rest(), is_signed);
    if (number.size == 0) throw CutShort();
    reader.take(number.size);
    return number.value;
}

class LineMachine {
public:
    /// Leaves `unit` holding the program.
    explicit LineMachine(ByteReader& unit) {
        const std::uint32_t short_length = unit.u32();
        const unsigned offset_size = short_length == UINT32_MAX ? 8 : 4;
        unit = ByteReader(unit.take(offset_size == 8 ? unit.u64() : short_length), unit.order());
        const unsigned version = unit.u16();
        if (version >= 5) unit.take(2);
        ByteReader header(unit.take(unit.number(offset_size)), unit.order());
        address_unit_ = header.u8();
        if (version >= 4) header.u8();
        state_.is_statement = header.u8() != 0;
        initial_ = state_;
        line_base_ = static_cast<std::uint64_t>(std::int64_t{static_cast<std::int8_t>(header.u8())});
        line_range_ = std::max<unsigned>(header.u8(), 1);
        operand_counts_ = header.take(std::max<unsigned>(header.u8(), 1) - 1);
    }

    void step(ByteReader& program, std::vector<LineSequence>& sequences) {
        const unsigned opcode = program.u8();
        const auto first_special = static_cast<unsigned>(operand_counts_.size() + 1);
        if (opcode >= first_special) {
            state_.address += (opcode - first_special) / line_range_ * address_unit_;
            state_.line += line_base_ + (opcode - first_special) % line_range_;
            rows_.push_back(state_);
            return;
        }
        switch (opcode) {
            case 0:
                step_extended(ByteReader(program.take(take_leb128(program)), program.order()), sequences);
                break;
            case DW_LNS_copy:
                rows_.push_back(state_);
                break;
            case DW_LNS_advance_pc:
                state_.address += take_leb128(program) * address_unit_;
                break;
            case DW_LNS_advance_line:
                state_.line += take_leb128(program, true);
                break;
            case DW_LNS_set_file:
                state_.file = take_leb128(program);
                break;
            case DW_LNS_negate_stmt:
                state_.is_statement = !state_.is_statement;
                break;
            case DW_LNS_const_add_pc:
                state_.address += (255 - first_special) / line_range_ * address_unit_;
                break;
            case DW_LNS_fixed_advance_pc:
                state_.address += program.u16();
                break;
            default:
                for (unsigned left = operand_counts_[opcode - 1]; left > 0; --left) {
                    take_leb128(program);
                }
        }
    }

private:
    void step_extended(ByteReader instruction, std::vector<LineSequence>& sequences) {
        const unsigned opcode = instruction.u8();
        if (opcode == DW_LNE_set_address)
            state_.address = instruction.number(instruction.rest().size() >= 8 ? 8 : 4);
        if (opcode != DW_LNE_end_sequence) return;
        rows_.push_back(std::exchange(state_, initial_));
        sequences.push_back(std::exchange(rows_, {}));
    }

    std::uint64_t address_unit_ = 1;
    std::uint64_t line_base_ = 0;
    unsigned line_range_ = 1;
    Bytes operand_counts_;
    LineState initial_;
    LineState state_;
    LineSequence rows_;
};

}  // namespace

std::vector<LineSequence> run_line_program(ByteReader unit) {
    std::vector<LineSequence> sequences;
    try {
        for (LineMachine machine(unit); !unit.at_end();) {
            machine.step(unit, sequences);
        }
    } catch (const CutShort&) {
        return sequences;
    }
    return sequences;
}

}  // namespace braid::symbols
