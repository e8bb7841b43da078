#include <capstone/capstone.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <braid/coresight/instruction.hpp>
#include <map>
#include <random>
#include <span>

namespace braid::coresight {
namespace {

/// Compares our view of instructions with Capstone's disassembly of them.
class Referee {
public:
    explicit Referee(Isa isa) : isa_(isa) {
        cs_open(isa == Isa::a64 ? CS_ARCH_ARM64 : CS_ARCH_ARM, isa == Isa::t32 ? CS_MODE_THUMB : CS_MODE_ARM,
                &handle_);
        cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
    }
    Referee(const Referee&) = delete;
    ~Referee() { cs_close(&handle_); }

    /// Tries opcodes that have the bits of `value` where `mask` is set. For T32 the first halfword is on top.
    void try_group(std::uint32_t mask, std::uint32_t value, int count) {
        while (count-- > 0) {
            check((random_() & ~mask) | value);
        }
    }

    void check(std::uint32_t opcode) {
        const std::uint32_t word = isa_ == Isa::t32 ? opcode << 16 | opcode >> 16 : opcode;
        const std::uint8_t bytes[] = {std::uint8_t(word), std::uint8_t(word >> 8), std::uint8_t(word >> 16),
                                      std::uint8_t(word >> 24)};
        const std::uint64_t address = 0x40000000 + (isa_ == Isa::t32 ? random_() % 2 * 2 : 0);
        cs_insn* theirs = nullptr;
        if (cs_disasm(handle_, bytes, 4, address, 1, &theirs) == 0) return;
        const Instruction ours = classify(isa_, address, word);
        const bool agrees = isa_ == Isa::a64 ? agrees_a64(*theirs, ours) : agrees_aarch32(*theirs, ours);
        if (!agrees && ++disagreements_ < 20) {
            ADD_FAILURE() << std::hex << opcode << ' ' << theirs->mnemonic << ' ' << theirs->op_str
                          << ": type " << int(ours.type) << ", target " << ours.target;
        }
        if (is_direct(ours.type) || is_indirect(ours.type)) ++branches_[cs_insn_name(handle_, theirs->id)];
        cs_free(theirs, 1);
    }

    void expect_seen(std::initializer_list<const char*> names) {
        for (const char* name : names) {
            EXPECT_GT(branches_[name], 0) << name;
        }
    }

private:
    static bool is_any(unsigned id, std::initializer_list<unsigned> ids) {
        return std::ranges::count(ids, id) != 0;
    }

    static bool agrees_a64(const cs_insn& theirs, const Instruction& ours) {
        const cs_arm64& detail = theirs.detail->arm64;
        const bool compares =
            is_any(theirs.id, {ARM64_INS_CBZ, ARM64_INS_CBNZ, ARM64_INS_TBZ, ARM64_INS_TBNZ});
        if (compares || is_any(theirs.id, {ARM64_INS_B, ARM64_INS_BL})) {
            return is_direct(ours.type) && is_call(ours.type) == (theirs.id == ARM64_INS_BL) &&
                   ours.target == std::uint64_t(detail.operands[detail.op_count - 1].imm) &&
                   ours.conditional == (compares || detail.cc != ARM64_CC_INVALID);
        }
        if (theirs.id == ARM64_INS_BR) return ours.type == InstructionType::indirect_branch;
        if (theirs.id == ARM64_INS_BLR) return ours.type == InstructionType::indirect_call;
        if (theirs.id == ARM64_INS_RET) return ours.type == InstructionType::function_return;
        if (theirs.id == ARM64_INS_ERET) return ours.type == InstructionType::exception_return;
        return !is_direct(ours.type) && !is_indirect(ours.type) &&
               (ours.type == InstructionType::instruction_barrier) == (theirs.id == ARM64_INS_ISB);
    }

    bool agrees_aarch32(const cs_insn& theirs, const Instruction& ours) const {
        const cs_arm& detail = theirs.detail->arm;
        const auto operands = std::span(detail.operands, detail.op_count);
        const auto is_pc = [](const cs_arm_op& operand) {
            return operand.type == ARM_OP_REG && operand.reg == ARM_REG_PC;
        };
        const bool links = is_any(theirs.id, {ARM_INS_BL, ARM_INS_BLX});
        const bool compares = is_any(theirs.id, {ARM_INS_CBZ, ARM_INS_CBNZ});
        if (ours.size != theirs.size) return false;
        if ((links || compares || theirs.id == ARM_INS_B) && operands.back().type == ARM_OP_IMM) {
            // Bit 0 of a T32 BLX is undefined, and Armv8.1-M uses it for loops.
            if (isa_ == Isa::t32 && theirs.id == ARM_INS_BLX && theirs.bytes[2] & 1) return true;
            return is_direct(ours.type) && is_call(ours.type) == links &&
                   ours.exchanges == (theirs.id == ARM_INS_BLX) &&
                   ours.target == std::uint32_t(operands.back().imm) &&
                   ours.conditional == (compares || detail.cc != ARM_CC_AL);
        }
        if (is_direct(ours.type) || is_call(ours.type) != links) return false;
        if (links || is_any(theirs.id, {ARM_INS_BX, ARM_INS_BXJ, ARM_INS_TBB, ARM_INS_TBH, ARM_INS_ERET,
                                        ARM_INS_RFEDA, ARM_INS_RFEDB, ARM_INS_RFEIA, ARM_INS_RFEIB})) {
            return is_indirect(ours.type);
        }
        if (is_any(theirs.id, {ARM_INS_POP, ARM_INS_LDM, ARM_INS_LDMDA, ARM_INS_LDMDB, ARM_INS_LDMIB})) {
            const bool has_base = theirs.id != ARM_INS_POP;
            if (has_base && is_pc(operands[0])) return true;  // Unpredictable
            return is_indirect(ours.type) == std::ranges::any_of(operands.subspan(has_base), is_pc);
        }
        if (operands.empty() || !is_pc(operands[0])) return !is_indirect(ours.type);
        if (theirs.id == ARM_INS_LDR) return is_indirect(ours.type);
        // In T32, only these few can write the PC; for the rest it is unpredictable.
        if (isa_ == Isa::t32) return theirs.size == 4 || is_indirect(ours.type) == (theirs.id != ARM_INS_CMP);
        if (is_any(theirs.id, {ARM_INS_TST, ARM_INS_TEQ, ARM_INS_CMP, ARM_INS_CMN, ARM_INS_STR}))
            return !is_indirect(ours.type);
        return is_indirect(ours.type) ||
               !is_any(theirs.id,
                       {ARM_INS_AND, ARM_INS_EOR, ARM_INS_SUB, ARM_INS_RSB, ARM_INS_ADD, ARM_INS_ADC,
                        ARM_INS_SBC, ARM_INS_RSC, ARM_INS_ORR, ARM_INS_MOV, ARM_INS_BIC, ARM_INS_MVN,
                        ARM_INS_LSL, ARM_INS_LSR, ARM_INS_ASR, ARM_INS_ROR, ARM_INS_RRX, ARM_INS_ADR});
    }

    Isa isa_;
    csh handle_ = 0;
    std::mt19937 random_{1};
    std::map<std::string, int> branches_;
    int disagreements_ = 0;
};

TEST(Capstone, AgreesOnA64) {
    Referee referee(Isa::a64);
    referee.try_group(0, 0, 50'000);
    referee.try_group(0x1c000000, 0x14000000, 50'000);
    referee.try_group(0xff1ffc1f, 0xd61f0000, 3'000);
    referee.try_group(0xffffe01f, 0xd503201f, 3'000);
    referee.expect_seen({"b", "bl", "cbz", "cbnz", "tbz", "tbnz", "br", "blr", "ret", "eret"});
}

TEST(Capstone, AgreesOnA32) {
    Referee referee(Isa::a32);
    referee.try_group(0, 0, 60'000);
    referee.try_group(0x0800f000, 0x0000f000, 40'000);
    referee.try_group(0x0fffff00, 0x012fff00, 2'000);
    referee.try_group(0xfe50ffff, 0xf8100a00, 500);
    referee.try_group(0x0fff0000, 0x08bd0000, 500);
    referee.expect_seen(
        {"b", "bl", "blx", "bx", "bxj", "ldr", "ldm", "ldmdb", "pop", "mov", "add", "sub", "rfeia"});
}

TEST(Capstone, AgreesOnT32) {
    Referee referee(Isa::t32);
    for (std::uint32_t halfword = 0; halfword < 0xe800; ++halfword) {
        referee.check(halfword << 16);
    }
    referee.try_group(0xe0000000, 0xe0000000, 50'000);
    referee.try_group(0xf8008000, 0xf0008000, 30'000);
    referee.try_group(0xfe00f000, 0xf800f000, 10'000);
    referee.try_group(0xfe000000, 0xe8000000, 10'000);
    referee.try_group(0xfff0ffe0, 0xe8d0f000, 200);
    referee.try_group(0xfe50ffff, 0xe810c000, 200);
    referee.try_group(0xfff0ffff, 0xf3c08f00, 50);
    referee.expect_seen({"b", "bl", "blx", "bx", "bxj", "cbz", "cbnz", "tbb", "tbh", "ldr", "ldm", "ldmdb",
                         "pop", "mov", "add", "rfeia"});
}

}  // namespace
}  // namespace braid::coresight
