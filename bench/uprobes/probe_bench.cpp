#include "base/error.hpp"
#include "support/comparison.hpp"
#include "support/compiler.hpp"
#include "support/recording.hpp"

namespace braid::bench {
namespace {

double nanoseconds_of_probed_call(const test::Outcome& outcome) {
    const std::uint64_t picoseconds = test::reported(outcome.output, "picoseconds");
    if (picoseconds == 0) throw Error("probes need root: " + outcome.errors);
    return static_cast<double>(picoseconds) / 1000;
}

/// braid keeps each call with its argument and its stack. bpftrace only adds its duration to a histogram.
Measurement of_probed_call(const std::string& function) {
    if (!test::has_program("bpftrace")) throw Error("bpftrace is not installed");
    constexpr std::size_t calls = 100'000;
    const std::string program = test::build_path("bench/uprobes/probed-calls");
    const test::Recording recording;
    Measurement measurement;
    measurement.ours = nanoseconds_of_probed_call(
        recording.record({"--probe", function + "(long value)", "--probe-limit", "1000000"},
                         {program, function, std::to_string(calls)}));
    const std::size_t recorded = test::print_events(recording.trace, "span:" + function + ":end").size();
    measurement.valid = recorded == calls;
    measurement.note = measurement.valid ? "none lost" : std::to_string(calls - recorded) + " lost";

    const std::string place = program + ":" + function;
    const std::string script = "uprobe:" + place + " { @began[tid] = nsecs; } uretprobe:" + place +
                               " /@began[tid]/ { @took = hist(nsecs - @began[tid]); delete(@began[tid]); }";
    measurement.peer = nanoseconds_of_probed_call(
        test::run({"bpftrace", "-e", script, "-c", program + " " + function + " " + std::to_string(calls)}));
    return measurement;
}

const Row probe_rows[] = {
    Row({"probe/call-leaf", "ns", "bpftrace", Goal::times_at_most, 1, 3,
         [] { return of_probed_call("leaf"); }}),
    Row({"probe/call-checked", "ns", "bpftrace", Goal::times_at_most, 1, 3,
         [] { return of_probed_call("checked"); }}),
    Row({"probe/call-caller", "ns", "bpftrace", Goal::times_at_most, 1, 3,
         [] { return of_probed_call("caller"); }}),
};

}  // namespace
}  // namespace braid::bench
