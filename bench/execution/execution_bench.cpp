#include <map>

#include "base/error.hpp"
#include "reading/workloads.hpp"
#include "support/comparison.hpp"
#include "support/recording.hpp"

#include "support/timing.hpp"

namespace braid::bench {
namespace {

using test::operator+;

/// Simulated ETMv4 trace of a C++ program that throws, run again and again as new processes. A short run
/// makes about 160 KiB.
std::string simulated_trace(const std::string& size, bool runs_long = false) {
    static const test::TemporaryFolder folder;
    static std::map<std::string, test::Outcome> made;
    const std::string path = folder / (size + (runs_long ? "-long" : ""));
    const auto [entry, is_new] = made.try_emplace(path);
    if (is_new) {
        test::Command command = {test::build_path("tools/braid-simulate"),
                                 "--size",
                                 size,
                                 "-o",
                                 path,
                                 "--slice",
                                 runs_long ? "10000000" : "100000",
                                 "--",
                                 test::build_path("tests/simulate/aarch64/throws")};
        if (runs_long) command.emplace_back("long");
        entry->second = test::run(command);
    }
    if (entry->second.status != 0) throw Error(entry->second.errors);
    return path;
}

test::Command exporting(const std::string& size, const char* format, bool runs_long = false) {
    return {
        test::build_path("bin/braid"), "export", simulated_trace(size, runs_long), "--to", format, "-o", "-"};
}

/// Memory follows the number of paths that the decoders keep, which is bounded.
Measurement measure_growth(bool runs_long) {
    return {peak_private_mebibytes(exporting("160M", "autofdo", runs_long)),
            peak_private_mebibytes(exporting("16M", "autofdo", runs_long))};
}

/// BRAID_ETM names a folder with a perf.data from an Arm machine, and with that machine's files in `root`.
Comparison of_real_trace(const std::string& name, const test::Command& question, double target) {
    return {"execution/" + name + ", BRAID_ETM",
            "ms",
            "perf --itrace=i100000i",
            Goal::times_faster,
            target,
            3,
            [=] {
                const char* folder =
                    std::getenv("BRAID_ETM");  // NOLINT(concurrency-mt-unsafe): nothing sets it
                if (!folder) throw Error("BRAID_ETM is not set");
                const std::string trace = std::string(folder) + "/perf.data";
                const std::string root = std::string(folder) + "/root";
                return Measurement{braid_milliseconds(question + test::Command{"--sysroot", root}, trace),
                                   1000 * process_seconds({"perf", "report", "--stdio", "--itrace=i100000i",
                                                           "--symfs", root, "-i", trace})};
            }};
}

const Row flow_rows[] = {
    Row(of_real_trace("report", {"report"}, 30)),
    Row(of_real_trace("autofdo", {"export", "--to", "autofdo", "-o", "-"}, 60)),

    Row({"execution/autofdo of 16 MiB, simulated", "ms", "perf script --itrace=b", Goal::times_faster, 20, 1,
         [] {
             return Measurement{
                 process_seconds(exporting("16M", "autofdo")) * 1000,
                 process_seconds({"perf", "script", "--itrace=b", "-i", simulated_trace("16M")}) * 1000};
         }}),
    Row({"execution/private memory, 160 MiB of long runs", "MiB", "a tenth as much", Goal::at_most, 256, 1,
         [] { return measure_growth(true); }}),
    Row({"execution/private memory, 160 MiB of short runs", "MiB", "a tenth as much", Goal::at_most, 256, 1,
         [] { return measure_growth(false); }}),
    Row({"execution/folded calls of 16 MiB, simulated", "ms", "", Goal::report, 0, 3,
         [] { return Measurement{process_seconds(exporting("16M", "folded")) * 1000}; }}),
};

}  // namespace
}  // namespace braid::bench
