// What only some hardware records, and what none does.

#include <random>

#include "stacks/sampled_program.hpp"

namespace braid::test {
namespace {

class GeneratedStacks : public testing::Test {
protected:
    SampledProgram begin(const PerfWriter::Event& event) const {
        write_file(folder / "app.c",
                   "void leaf(void) {} void middle(void) { leaf(); } int main(void) { middle(); }");
        compile(folder.path(), "gcc -O0 -no-pie app.c -o app");
        return {folder / "app", event};
    }

    static std::string chain_of(const std::vector<std::uint64_t>& entries) {
        ByteWriter chain = ByteWriter().u64(entries.size());
        for (const std::uint64_t entry : entries) {
            chain.u64(entry);
        }
        return chain.bytes();
    }

    TemporaryFolder folder;
};

TEST_F(GeneratedStacks, TheProcessorsStackOfCallsGivesTheCallers) {
    SampledProgram data = begin({.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK,
                                 .branch_kinds = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK});
    data.features[28] = ByteWriter().u32(1).u32(12).padded("branches", 12).u32(4).padded("4", 4).bytes();
    const std::uint64_t leaf = data.address_of("leaf");
    const std::uint64_t middle = data.address_of("middle");
    // A call may be its function's first instruction, and what the frame pointers gave is not used.
    const auto add = [&](const std::vector<std::uint64_t>& calls) {
        ByteWriter rest = ByteWriter().add(chain_of({PERF_CONTEXT_USER, leaf + 1, 0x1234})).u64(calls.size());
        for (const std::uint64_t call : calls) {
            rest.u64(call).u64(leaf).u64(0);
        }
        data.sample({10}, rest.bytes(), leaf + 1);
    };
    add({middle, data.address_of("main") + 4});
    add({middle, middle, middle, middle});
    EXPECT_EQ(data.read(folder).text,
              "app;[truncated];middle;middle;middle;middle;leaf 1\napp;main;middle;leaf 1\n");
}

TEST_F(GeneratedStacks, APreciseSampleHasItsFunctionOnce) {
    SampledProgram data = begin({.sample_type = PERF_SAMPLE_CALLCHAIN});
    const std::uint64_t leaf = data.address_of("leaf");
    const std::uint64_t middle = data.address_of("middle");
    const std::uint64_t main = data.address_of("main") + 6;
    // By the time of the interrupt it was further on, had called, had returned, or was in the kernel.
    data.sample({10}, chain_of({PERF_CONTEXT_USER, middle + 4, main}), middle + 1);
    data.sample({11}, chain_of({PERF_CONTEXT_USER, leaf + 1, middle + 9, main}), middle + 1);
    data.sample({12}, chain_of({PERF_CONTEXT_USER, main}), middle + 1);
    data.sample({13},
                chain_of({PERF_CONTEXT_KERNEL, 0xffffffff81000000, PERF_CONTEXT_USER, middle + 4, main}),
                middle + 1);
    // This one is recursive.
    data.sample({14}, chain_of({PERF_CONTEXT_USER, middle + 4, middle + 9, main}), middle + 1);
    EXPECT_EQ(data.read(folder).text, "app;main;middle 4\napp;main;middle;middle 1\n");
}

TEST_F(GeneratedStacks, OnlyReturnAddressesAreLookedUpBeforeThemselves) {
    SampledProgram data = begin({.sample_type = PERF_SAMPLE_CALLCHAIN});
    const std::uint64_t leaf = data.address_of("leaf");
    const std::uint64_t main = data.address_of("main");
    data.sample({10}, chain_of({PERF_CONTEXT_USER, leaf, main, PERF_CONTEXT_USER, main}), leaf);
    EXPECT_EQ(data.read(folder).text, "app;main;middle;leaf 1\n");
}

TEST_F(GeneratedStacks, AnyRegistersAndStackGiveOnlyMappedCode) {
    constexpr int register_count = 24;
    constexpr std::uint64_t stack = 0x7000'0000;
    constexpr std::uint64_t words = 64;
    SampledProgram data =
        begin({.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
               .registers = (1 << register_count) - 1});
    std::mt19937_64 random(1);
    const auto code = [&] { return data.address_of("_start") - 32 + random() % 350; };
    const auto word = [&]() -> std::uint64_t {
        const std::uint64_t kinds[] = {code(), code(), stack + 8 * (random() % words), random(),
                                       0 - random() % 16};
        return kinds[random() % std::size(kinds)];
    };
    for (int sample = 0; sample < 3000; ++sample) {
        const std::uint64_t address = data.address_of("leaf") + random() % 30;
        ByteWriter rest =
            ByteWriter().add(chain_of({PERF_CONTEXT_USER, address, word(), word()})).u64(1 + random() % 3);
        for (int number = 0; number < register_count; ++number) {
            rest.u64(number == 7 && sample % 8 != 0 ? stack : number == 8 ? address : word());
        }
        rest.u64(8 * words);
        for (std::uint64_t index = 0; index < words; ++index) {
            rest.u64(word());
        }
        data.sample({10}, rest.u64(random() % (9 * words)).bytes(), address);
    }
    const Folded stacks = data.read(folder);
    EXPECT_EQ(stacks.weight(";"), 3000);
    EXPECT_GT(stacks.weight(Folded::cut), 1000);
    EXPECT_EQ(stacks.share(Folded::cut, "unknown"), 0);
}

}  // namespace
}  // namespace braid::test
