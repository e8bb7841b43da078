#include <gtest/gtest.h>

#include <braid/coresight/instruction.hpp>

// Capstone checks the older encodings in bulk. These are the ones that it does not know or tell apart.

#include "coresight/isa/encodings.hpp"

namespace braid::coresight {
namespace {

struct Encoding {
    const char* name;
    std::uint32_t opcode;  ///< For T32, with the first halfword on top
    InstructionType type;
    std::uint64_t target = 0;
};

void expect_encodings(Isa isa, std::initializer_list<Encoding> encodings) {
    for (const auto& [name, opcode, type, target] : encodings) {
        const Instruction instruction =
            classify(isa, 0x1000, isa == Isa::t32 ? opcode << 16 | opcode >> 16 : opcode);
        EXPECT_EQ(instruction.type, type) << name;
        EXPECT_EQ(instruction.target, target) << name;
    }
}

TEST(Instructions, A64) {
    using enum InstructionType;
    expect_encodings(Isa::a64, {{"bc.eq", 0x54000050, branch, 0x1008},
                                {"cbgt x", 0xf4010040, branch, 0x1008},
                                {"cbeq #", 0x75c03fe0, branch, 0xffc},
                                {"cbbne", 0x74e18040, branch, 0x1008},
                                {"cbhhs", 0x7461c040, branch, 0x1008},
                                {"unallocated cb", 0x74810040, other},
                                {"braa", 0xd71f0822, indirect_branch},
                                {"brabz", 0xd61f0c3f, indirect_branch},
                                {"blrab", 0xd73f0c22, indirect_call},
                                {"blraaz", 0xd63f083f, indirect_call},
                                {"ret", 0xd65f03c0, function_return},
                                {"retab", 0xd65f0fff, function_return},
                                {"retaasppc", 0x5500003f, function_return},
                                {"retabsppcr", 0xd65f0fe2, function_return},
                                {"eret", 0xd69f03e0, exception_return},
                                {"eretaa", 0xd69f0bff, exception_return},
                                {"texit", 0xd6ff03e0, exception_return},
                                {"drps", 0xd6bf03e0, other},
                                {"svc", 0xd4000001, other},
                                {"isb", 0xd5033fdf, instruction_barrier},
                                {"dmb", 0xd5033bbf, data_barrier},
                                {"wfe", 0xd503205f, wait},
                                {"wfit", 0xd5031021, wait},
                                {"tstart", 0xd5233060, transaction_start}});
}

TEST(Instructions, A32) {
    using enum InstructionType;
    expect_encodings(Isa::a32, {{"bx lr", 0xe12fff1e, function_return},
                                {"mov pc, lr", 0xe1a0f00e, function_return},
                                {"pop {r4, pc}", 0xe8bd8010, function_return},
                                {"pop {pc}", 0xe49df004, function_return},
                                {"ldr pc, [r0]", 0xe590f000, indirect_branch},
                                {"subs pc, lr", 0xe25ef004, exception_return},
                                {"ldm ^", 0xe8fd8000, exception_return},
                                {"rfe", 0xf8bd0a00, exception_return},
                                {"eret", 0xe160006e, exception_return},
                                {"isb", 0xf57ff06f, instruction_barrier},
                                {"cp15isb", 0xee070f95, instruction_barrier},
                                {"dsb", 0xf57ff04f, data_barrier},
                                {"cp15dmb", 0xee070fba, data_barrier},
                                {"wfi", 0xe320f003, wait}});
}

TEST(Instructions, T32ShortcutsAgreeWithTheEncodings) {
    const auto members = [](const Instruction& each) {
        return std::tuple(each.target, each.type, each.size, each.conditional, each.exchanges, each.compares);
    };
    std::uint32_t noise = 1;
    for (std::uint32_t first = 0; first <= 0xffff; ++first) {
        for (std::uint32_t top = 0; top < (first < 0xe800 ? 1 : 32); ++top) {
            noise = noise * 1664525 + 1013904223;
            const std::uint32_t bytes =
                (first < 0xe800 ? noise & 0xffff0000 : top << 27 | noise >> 21 << 16) | first;
            const std::uint64_t address = noise & ~1U;
            ASSERT_TRUE(members(classify(Isa::t32, address, bytes)) ==
                        members(isa::classify_t32(address, bytes)))
                << std::hex << bytes;
        }
    }
}

TEST(Instructions, T32) {
    using enum InstructionType;
    expect_encodings(Isa::t32, {{"bxns lr", 0x47740000, function_return},
                                {"blxns", 0x47840000, indirect_call},
                                {"mov pc, lr", 0x46f70000, function_return},
                                {"pop {pc}", 0xbd000000, function_return},
                                {"pop.w", 0xe8bd8010, function_return},
                                {"ldr pc, [sp], #4", 0xf85dfb04, function_return},
                                {"eret", 0xf3de8f00, exception_return},
                                {"le lr", 0xf00fc803, branch, 0xffe},
                                {"le", 0xf02fc005, branch, 0xffc},
                                {"letp", 0xf01fc005, branch, 0xffc},
                                {"wls", 0xf042c005, branch, 0x100c},
                                {"wlstp", 0xf022c805, branch, 0x100e},
                                {"dls", 0xf042e001, other},
                                {"bf", 0xf0c0e001, other},
                                {"clrm {apsr}", 0xe89f8001, other},
                                {"sg", 0xe97fe97f, other},
                                {"isb", 0xf3bf8f6f, instruction_barrier},
                                {"cp15isb", 0xee070f95, instruction_barrier},
                                {"dmb", 0xf3bf8f5f, data_barrier},
                                {"wfi", 0xbf300000, wait},
                                {"wfe.w", 0xf3af8002, wait}});
}

}  // namespace
}  // namespace braid::coresight
