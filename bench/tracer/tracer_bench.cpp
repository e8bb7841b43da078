#include "base/error.hpp"
#include "base/quantity.hpp"
#include "support/comparison.hpp"
#include "support/lttng_session.hpp"
#include "support/recording.hpp"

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

/// With the shared library, and the recorder draining to disk. The peer is a bare counter read.
Measurement with_braid(const std::string& work, std::uint64_t count, const Command& options = {}) {
    const test::Recording recording;
    const test::Outcome outcome = recording.record(options, event_cost("", work, count));
    const std::uint64_t lost = test::info_number(recording.trace, "lost");
    return {value_in(outcome, "result"), value_in(outcome, "floor"),
            lost ? format_count(lost) + " LOST" : "none lost", lost == 0};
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
    const Command roomy{"--buffer-size", "512M"};
    Measurement measurement = with_braid("two-threads", 8'000'000, roomy);
    measurement.peer = with_braid("one-thread", 8'000'000, roomy).ours;
    return measurement;
}

const Row tracer_rows[] = {
    Row({"tracer/event", "ns", "counter read", Goal::times_at_most, 1.4, 5,
         [] { return with_braid("event", 20'000'000); }}),
    Row({"tracer/event-lttng", "ns", "LTTng-UST", Goal::times_faster, 8, 3,
         [] { return against_lttng("event", 20'000'000); }}),
    Row({"tracer/event-p99.9", "ns", "LTTng-UST", Goal::report, 0, 3,
         [] { return against_lttng("tail", 10'000'000); }}),
    Row({"tracer/two-threads", "ns", "one thread", Goal::times_at_most, 1.1, 3, on_two_threads}),
    Row({"tracer/sustained-5s", "M/s", "", Goal::at_least, 20, 1,
         [] { return with_braid("sustain", 103'000'000); }}),
    Row({"tracer/off", "ns", "LTTng-UST", Goal::report, 0, 3, while_off}),
    Row({"tracer/span", "ns", "counter read", Goal::report, 0, 3,
         [] { return with_braid("span", 10'000'000); }}),
    Row({"tracer/mark", "ns", "counter read", Goal::report, 0, 3,
         [] { return with_braid("mark", 10'000'000); }}),
};

}  // namespace
}  // namespace braid::bench
