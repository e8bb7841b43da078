// Unmodified perf on simulated ETMv4, with braid's library and with OpenCSD's.

#include "base/error.hpp"
#include "support/comparison.hpp"
#include "support/files.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

Measurement compare_libraries(const std::string& samples) {
    const test::TemporaryFolder folder;
    const test::Outcome simulation =
        test::run({test::build_path("tools/braid-simulate"), "--size", "1M", "-o", folder / "perf.data",
                   test::build_path("tests/simulate/aarch64/calls")});
    if (simulation.status != 0) throw Error(simulation.errors);
    const auto seconds_with = [&](const std::string& libraries) {
        return process_seconds({"env", "LD_LIBRARY_PATH=" + libraries, "perf", "script", "-i",
                                folder / "perf.data", "--itrace=" + samples, "-F", "ip"});
    };
    return {seconds_with(test::build_path("lib/braid/opencsd")), seconds_with(""), "1 MiB, simulated"};
}

const Row drop_in_branches({.name = "drop-in/branches",
                            .unit = "s",
                            .peer = "perf with OpenCSD",
                            .goal = Goal::times_faster,
                            .target = 1,
                            .measure = [] { return compare_libraries("b"); }});

const Row drop_in_samples({.name = "drop-in/samples",
                           .unit = "s",
                           .peer = "perf with OpenCSD",
                           .goal = Goal::times_faster,
                           .target = 1,
                           .measure = [] { return compare_libraries("i100000i"); }});

}  // namespace
}  // namespace braid::bench
