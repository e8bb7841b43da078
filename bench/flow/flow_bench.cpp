#include <map>

#include "base/error.hpp"
#include "support/comparison.hpp"
#include "support/files.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

/// Simulated ETMv4 trace of a C++ program that throws, run again and again as new processes.
std::string simulated_trace(const std::string& size) {
    static const test::TemporaryFolder folder;
    static std::map<std::string, test::Outcome> made;
    const auto [entry, is_new] = made.try_emplace(size);
    if (is_new) {
        entry->second = test::run({test::build_path("tools/braid-simulate"), "--size", size, "-o",
                                   folder / size, "--", test::build_path("tests/simulate/aarch64/throws")});
    }
    if (entry->second.status != 0) throw Error(entry->second.errors);
    return folder / size;
}

test::Command exporting(const std::string& size, const char* format) {
    return {test::build_path("bin/braid"), "export", simulated_trace(size), "--to", format, "-o", "-"};
}

const Row flow_rows[] = {
    Row({"flow/autofdo of 16 MiB, simulated", "ms", "perf script --itrace=b", Goal::times_faster, 20, 1,
         [] {
             return Measurement{
                 process_seconds(exporting("16M", "autofdo")) * 1000,
                 process_seconds({"perf", "script", "--itrace=b", "-i", simulated_trace("16M")}) * 1000};
         }}),
    Row({"flow/private memory for autofdo of 160 MiB", "MiB", "a tenth as much", Goal::times_at_most, 1.5, 1,
         [] {
             return Measurement{peak_private_mebibytes(exporting("160M", "autofdo")),
                                peak_private_mebibytes(exporting("16M", "autofdo"))};
         }}),
    Row({"flow/folded calls of 16 MiB, simulated", "ms", "", Goal::report, 0, 3,
         [] { return Measurement{process_seconds(exporting("16M", "folded")) * 1000}; }}),
};

}  // namespace
}  // namespace braid::bench
