#include "base/error.hpp"
#include "reading/workloads.hpp"
#include "support/comparison.hpp"
#include "support/files.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

constexpr std::uint64_t ten_million = 10'000'000;
/// At 18 bytes each.
constexpr std::uint64_t events_in_a_gigabyte = 56'000'000;

/// A recording of `(u32, u64)` events, made once.
const std::string& pairs_recording(std::uint64_t count) {
    return recording_of({test::build_path("bench/reading/emit-events"), std::to_string(count)});
}

test::Command print_command(const std::string& trace, test::Command options = {}) {
    options.insert(options.begin(), {test::build_path("bin/braid"), "print", trace});
    return options;
}

double print_milliseconds(std::uint64_t count, test::Command options = {}) {
    return 1000 * process_seconds(print_command(pairs_recording(count), std::move(options)));
}

Comparison beside_babeltrace(const std::string& name, const test::Command& options, bool peer_prints,
                             double target) {
    return {name,
            "ms",
            peer_prints ? "babeltrace2" : "babeltrace2 -o dummy",
            Goal::times_faster,
            target,
            peer_prints ? 1 : 3,
            [=] {
                const double ours = print_milliseconds(ten_million, options);
                const std::string events = pairs_recording(ten_million) + "/events";
                return Measurement{ours, 1000 * process_seconds({"babeltrace2", "-o",
                                                                 peer_prints ? "text" : "dummy", events})};
            }};
}

Comparison reader_memory(const std::string& name, std::uint64_t count) {
    return {name, "MiB", "", Goal::at_most, 64, 1, [=] {
                return Measurement{peak_private_mebibytes(print_command(pairs_recording(count)))};
            }};
}

Measurement print_many_threads() {
    const std::string trace = test::corpus_path("ctf1/many-threads");
    if (trace.empty()) throw Error("BRAID_CORPUS is not set");
    return {1000 * process_seconds(print_command(trace)), 1000 * process_seconds({"babeltrace2", trace})};
}

/// The window lies at nine tenths of the trace, since seeking is slowest near the end. The full scan prints
/// nothing, which makes it the quickest there is.
Measurement print_window() {
    const std::string summary =
        test::run_braid({"info", "--json", pairs_recording(events_in_a_gigabyte)}).output;
    const std::uint64_t from = std::stoull(summary.substr(summary.find("\"duration\":") + 11)) / 10 * 9;
    return {print_milliseconds(events_in_a_gigabyte, {"--from", std::to_string(from) + "ns", "--to",
                                                      std::to_string(from + 1'000'000) + "ns"}),
            print_milliseconds(events_in_a_gigabyte, {"--where", "id == 1"})};
}

Measurement export_rate(const char* format) {
    const test::TemporaryFolder folder;
    return {10 / process_seconds({test::build_path("bin/braid"), "export", pairs_recording(ten_million),
                                  "--to", format, "-o", folder / "export"})};
}

Measurement report_many_threads() {
    const std::string trace = test::corpus_path("ctf1/many-threads");
    if (trace.empty()) throw Error("BRAID_CORPUS is not set");
    return {1000 * process_seconds({test::build_path("bin/braid"), "report", trace}),
            1000 * process_seconds({"babeltrace2", "-o", "dummy", trace})};
}

/// Of short programs that ran one after another, each recording itself.
Measurement report_many_recordings() {
    constexpr std::size_t count = 2000;
    static const test::TemporaryFolder folder;
    static test::Command traces;
    while (traces.size() < count) {
        traces.push_back(folder / std::to_string(traces.size()));
        process_seconds(
            {"env", "BRAID_OUTPUT=" + traces.back(), test::build_path("bench/reading/emit-events"), "10"});
    }
    const auto milliseconds_for = [](std::ptrdiff_t first) {
        test::Command command{test::build_path("bin/braid"), "report"};
        command.insert(command.end(), traces.begin(), traces.begin() + first);
        return 1000 * process_seconds(command);
    };
    return {milliseconds_for(count), milliseconds_for(count / 10)};
}

const Row export_rows[] = {
    Row({"export/parquet, 10 M events", "M events/s", "", Goal::at_least, 5, 3,
         [] { return export_rate("parquet"); }}),
    Row({"export/ctf, 10 M events", "M events/s", "", Goal::report, 0, 1, [] { return export_rate("ctf"); }}),
    Row({"export/perfetto, 10 M events", "M events/s", "", Goal::report, 0, 1,
         [] { return export_rate("perfetto"); }}),
    Row({"report/many-threads", "ms", "babeltrace2 -o dummy", Goal::report, 0, 3, report_many_threads}),
    Row({"report/2,000 recordings", "ms", "a tenth as many", Goal::times_at_most, 12, 5,
         report_many_recordings}),
};

const Row reading_rows[] = {
    Row(beside_babeltrace("ctf/print --where, 10 M events", {"--where", "id == 5000000"}, false, 15)),
    Row(beside_babeltrace("ctf/print --where of three terms", {"--where", "id > 3 && value % 1000000 == 7"},
                          false, 15)),
    Row(beside_babeltrace("ctf/print as text, 10 M events", {}, true, 10)),
    Row({"ctf/print as text, many-threads", "ms", "babeltrace2", Goal::times_faster, 10, 5,
         print_many_threads}),
    Row({"ctf/print as jsonl, 10 M events", "ms", "", Goal::report, 0, 3,
         [] { return Measurement{print_milliseconds(ten_million, {"--format", "jsonl"})}; }}),
    Row({"ctf/1 ms window of 1 GB", "ms", "a full scan", Goal::times_faster, 20, 3, print_window}),
    Row({"ctf/time for 100 M events", "ms", "a tenth as many", Goal::times_at_most, 11, 3,
         [] { return Measurement{print_milliseconds(10 * ten_million), print_milliseconds(ten_million)}; }}),
    Row(reader_memory("ctf/private memory, 10 M events", ten_million)),
    Row(reader_memory("ctf/private memory, 100 M events", 10 * ten_million)),
};

}  // namespace
}  // namespace braid::bench
