#include "simulate/decoded.hpp"
#include "simulate/intel_pt_encoder.hpp"
#include "simulate/simulation.hpp"

namespace braid::test {
namespace {

std::ptrdiff_t count_steps(const std::vector<execution::Step>& steps, execution::Step::Kind kind) {
    return std::ranges::count(steps, kind, &execution::Step::kind);
}

// One test, since stepping through the program is most of its time.
TEST(IntelPt, FollowsARealProgram) {
    using Kind = execution::Step::Kind;
    const NativeRun native(build_path("tests/simulate/native-throws"));
    const TemporaryFolder folder;
    const std::string path = folder / "perf.data";
    const auto decode_exactly = [&](const char* what, const PtOptions& options) {
        SCOPED_TRACE(what);
        write_intel_pt(path, native, options);
        std::vector<std::string> warnings;
        ByThread<execution::Step> steps = decode_steps(path, &warnings);
        EXPECT_EQ(warnings.size(), options.traces_kernel ? 1U : 0U);
        EXPECT_EQ(steps.size(), options.runs);
        for (const auto& [thread, list] : steps) {
            expect_exact_path(list, native.addresses);
            EXPECT_EQ(count_steps(list, Kind::lost), 0);
            EXPECT_TRUE(std::ranges::is_sorted(list, {}, &execution::Step::time));
        }
        return steps;
    };
    expect_same_branches_as_perf(path, decode_exactly("per thread", {.per_thread = true}));
    for (const std::size_t tail : {8, 20, 40, 500}) {
        SCOPED_TRACE(tail);
        decode_exactly("snapshots", {.in_snapshots = true, .snapshot_tail = tail});
    }
    decode_exactly("snapshots that share one PSB",
                   {.in_snapshots = true, .snapshot_tail = 40, .snapshot_overlap = 100});
    EXPECT_GT(count_steps(decode_exactly("a missing kernel", {.traces_kernel = true})[100], Kind::unreadable),
              10);
    decode_exactly("several segments", {.runs = 24});
    EXPECT_GT(read_file(path).size(), 300U << 10);

    const ByThread<execution::Step> steps = decode_exactly("per CPU", {});
    expect_same_branches_as_perf(path, steps);
    // The encoder starts a little after a millisecond, and takes a nanosecond for each instruction.
    EXPECT_NEAR(steps.at(100).back().time, 1'000'000 + native.addresses.size(), 1000);
    expect_counted_calls(decode_calls(path, "/tests/simulate/"), native.output);
    for (const auto& [form, expected] :
         {std::pair("folded", "main;shapes::measure"), {"lcov", "throws.cpp\n"}}) {
        EXPECT_EQ(run_braid({"export", path, "--to", form, "-o", folder / form}).status, 0);
        EXPECT_THAT(read_file(folder / form), testing::HasSubstr(expected));
    }

    std::string damaged = read_file(path);
    damaged.replace(damaged.size() / 2, 32, 32, '\xd9');
    write_file(path, damaged);
    std::vector<std::string> warnings;
    const std::vector<execution::Step> salvaged = decode_steps(path, &warnings)[100];
    EXPECT_THAT(warnings,
                testing::ElementsAre(testing::HasSubstr("skipped to the next synchronisation point")));
    EXPECT_GT(count_steps(salvaged, Kind::run), count_steps(steps.at(100), Kind::run) * 3 / 4);

    write_intel_pt(path, native, {.overflow_at = 20'000});
    const std::vector<execution::Step> all = decode_steps(path)[100];
    const auto gap = std::ranges::find(all, Kind::lost, &execution::Step::kind);
    expect_exact_path({gap, all.end()}, {native.addresses.begin() + 21'000, native.addresses.end()});
}

TEST(IntelPt, NamesTheMissingBinariesOfRealCaptures) {
    SKIP_WITHOUT_CORPUS();
    for (const char* name : {"perf.data.intel_pt-4.14", "perf.data.piped.intel_pt-4.14"}) {
        const Outcome outcome = run_braid({"decode", corpus_path("perf/quipper/") + name, "--calls"});
        EXPECT_EQ(outcome.status, 0);
        EXPECT_THAT(outcome.errors,
                    testing::AllOf(testing::HasSubstr("kernel"), testing::HasSubstr("/lib64/ld-2.23.so"),
                                   testing::HasSubstr("/lib64/libc-2.23.so"),
                                   testing::Not(testing::HasSubstr("skipped"))));
    }
}

}  // namespace
}  // namespace braid::test
