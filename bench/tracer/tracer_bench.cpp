#include "base/error.hpp"
#include "base/quantity.hpp"
#include "support/comparison.hpp"
#include "support/lttng_session.hpp"
#include "support/recording.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

using test::Command;
using test::operator+;

double value_in(const test::Outcome& outcome, const std::string& key) {
    const std::size_t place = outcome.output.find(key + " ");
    if (outcome.status != 0 || place == std::string::npos)
        throw Error("the program failed: " + outcome.errors);
    return std::stod(outcome.output.substr(place + key.size()));
}

Command event_cost(const std::string& suffix, const std::string& work, std::uint64_t count) {
    return {test::build_path("bench/tracer/event-cost" + suffix), work, std::to_string(count)};
}

std::string describe_loss(std::uint64_t lost) {
    return lost ? format_count(lost) + " LOST" : "none lost";
}

/// With the shared library, and the recorder draining to disk. The peer is a bare counter read.
Measurement measured(const test::Recording& recording, const test::Outcome& outcome) {
    const std::uint64_t lost = test::info_number(recording.trace, "lost");
    return {value_in(outcome, "result"), value_in(outcome, "floor"), describe_loss(lost), lost == 0};
}

Measurement with_braid(const std::string& work, std::uint64_t count) {
    const test::Recording recording;
    return measured(recording, recording.record({}, event_cost("", work, count)));
}

Measurement against_lttng(const std::string& work, std::uint64_t count) {
    Measurement measurement = with_braid(work, count);
    const test::TemporaryFolder folder;
    measurement.peer = value_in(
        test::record_with_lttng(folder, "bench:*", event_cost("-lttng", work, count / 4), "16M"), "result");
    return measurement;
}

Measurement while_off() {
    const auto cost = [](const char* suffix) {
        return value_in(test::run(event_cost(suffix, "event", 500'000'000)), "result");
    };
    return {cost(""), cost("-lttng")};
}

Measurement on_two_threads() {
    Measurement measurement = with_braid("two-threads", 8'000'000);
    measurement.peer = with_braid("one-thread", 8'000'000).ours;
    return measurement;
}

/// The wall time of the whole recorder. The peer is the same with `--drop`.
Measurement from_busy_threads(int threads) {
    constexpr std::uint64_t events = 20'000'000;
    const Command busy{test::build_path("bench/tracer/busy-threads"), std::to_string(threads),
                       std::to_string(events)};
    const double dropping = [&] {
        const test::Recording recording;
        return process_seconds(recording.command({"--drop"}, busy));
    }();
    const test::Recording recording;
    const double seconds = process_seconds(recording.command({}, busy));
    const std::uint64_t lost = events - test::info_number(recording.trace, "events");
    return {seconds, dropping, describe_loss(lost), lost == 0};
}

Measurement of_system_calls() {
    const Command copies{
        "sh", "-c",
        "for i in 1 2 3 4; do dd if=/dev/zero of=/dev/null bs=1 count=1000000 status=none & done; wait"};
    Measurement measurement;
    {
        const test::Recording recording;
        measurement.ours = process_seconds(recording.command({"-k", "syscalls:*"}, copies));
        if (test::info_number(recording.trace, "events") == 0) throw Error("tracepoints need root");
        const std::uint64_t lost = test::info_number(recording.trace, "lost");
        measurement.note = describe_loss(lost);
        measurement.valid = lost == 0;
    }
    // perf's fastest way to the same events.
    const test::TemporaryFolder folder;
    measurement.peer = process_seconds(Command{"perf", "record", "-q", "-B", "-N", "-o", folder / "perf.data",
                                               "-e", "raw_syscalls:*", "--"} +
                                       copies);
    return measurement;
}

Command call_cost(std::uint64_t count) {
    return {test::build_path("bench/tracer/call-cost"), std::to_string(count)};
}

Measurement of_call() {
    const test::Recording recording;
    return measured(recording, recording.record({"--functions"}, call_cost(10'000'000)));
}

Measurement of_call_against_uftrace() {
    Measurement measurement = of_call();
    const test::TemporaryFolder folder;
    measurement.peer = value_in(
        test::run(Command{"uftrace", "record", "--no-libcall", "-d", folder / "data"} + call_cost(3'000'000)),
        "result");
    return measurement;
}

const Row tracer_rows[] = {
    Row({"tracer/event", "ns", "counter read", Goal::times_at_most, 1.1, 5,
         [] { return with_braid("event", 20'000'000); }}),
    Row({"tracer/event-lttng", "ns", "LTTng-UST", Goal::times_faster, 8, 3,
         [] { return against_lttng("event", 20'000'000); }}),
    Row({"tracer/event-p99.9", "ns", "LTTng-UST", Goal::report, 0, 3,
         [] { return against_lttng("tail", 10'000'000); }}),
    Row({"tracer/two-threads", "ns", "one thread", Goal::times_at_most, 1.1, 3, on_two_threads}),
    Row({"tracer/sustained-5s", "M/s", "", Goal::at_least, 20, 1,
         [] { return with_braid("sustain", 103'000'000); }}),
    Row({"tracer/off", "ns", "LTTng-UST", Goal::report, 0, 3, while_off}),
    Row({"tracer/span", "ns", "counter read", Goal::times_at_most, 2.2, 5,
         [] { return with_braid("span", 10'000'000); }}),
    Row({"tracer/call", "ns", "counter read", Goal::times_at_most, 2.4, 5, of_call}),
    Row({"tracer/call-uftrace", "ns", "uftrace", Goal::report, 0, 3, of_call_against_uftrace}),
    Row({"record/1-thread", "s", "--drop", Goal::times_at_most, 1.5, 3, [] { return from_busy_threads(1); }}),
    Row({"record/4-threads", "s", "--drop", Goal::times_at_most, 1.5, 3,
         [] { return from_busy_threads(4); }}),
    Row({"record/500-threads", "s", "--drop", Goal::times_at_most, 1.5, 3,
         [] { return from_busy_threads(500); }}),
    Row({"record/2000-threads", "s", "--drop", Goal::times_at_most, 1.5, 3,
         [] { return from_busy_threads(2000); }}),
    Row({"record/system-calls", "s", "perf record", Goal::times_faster, 1, 3, of_system_calls}),
    Row({"tracer/mark", "ns", "counter read", Goal::report, 0, 3,
         [] { return with_braid("mark", 10'000'000); }}),
};

}  // namespace
}  // namespace braid::bench
