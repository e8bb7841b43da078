#include <gmock/gmock.h>
#include <linux/perf_event.h>

#include "formats/perf/writer.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

TEST(FoldedStacks, ComeFromSpansAndSamplesToo) {
    const TemporaryFolder folder;
    ASSERT_EQ(
        run_braid({"record", "-o", folder / "trace", "--", build_path("examples/shop/example-shop")}).status,
        0);
    EXPECT_THAT(run_braid({"export", folder / "trace", "--to", "folded", "-o", "-"}).output,
                testing::ContainsRegex("\n[^;\n]+;[a-z ]+;[a-z ]+ [0-9]+\n"));

    PerfWriter writer({}, {{.sample_type = PERF_SAMPLE_CALLCHAIN}});
    for (const auto& [path, address] : {std::pair("/bin/app", 0x1000), {"/lib/library.so", 0x2000}}) {
        writer.sideband(PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, {1},
                        writer.start().u32(40).u32(41).u64(address).u64(0x1000).u64(0).string(path).bytes());
    }
    for (const std::uint64_t address : {0x2010, 0x1020, 0x2030}) {
        writer.sample({2}, writer.start().u64(3).u64(PERF_CONTEXT_USER).u64(address).u64(0x1040).bytes(),
                      address);
    }
    write_file(folder / "perf.data", writer.pipe());
    EXPECT_EQ(run_braid({"export", folder / "perf.data", "--to", "folded", "-o", "-"}).output,
              "41;[app];[app] 1\n41;[app];[library.so] 2\n");
}

}  // namespace
}  // namespace braid::test
