// What recording adds to each process, and --stacks to each wait.

#include <fmt/format.h>

#include <algorithm>

#include "support/comparison.hpp"
#include "support/files.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

/// The microseconds that `tracer` adds to each of `count` units of work. A run without any gives its
/// start-up.
double added_to_each(const test::Command& tracer, const std::function<test::Command(int)>& work, int count) {
    const auto seconds = [&](test::Command command, int units) {
        std::ranges::copy(work(units), std::back_inserter(command));
        return process_seconds(command);
    };
    const double traced = seconds(tracer, count);
    return (traced - seconds(tracer, 0) - seconds({}, count) + seconds({}, 0)) * 1e6 / count;
}

Measurement measure_processes() {
    const test::TemporaryFolder folder;
    const auto work = [](int count) -> test::Command {
        return {"sh", "-c",
                fmt::format("i=0; while [ $i -lt {} ]; do /bin/true $i; i=$((i + 1)); done", count)};
    };
    constexpr int count = 3000;
    return {added_to_each({test::build_path("bin/braid"), "record", "--force", "-o", folder / "trace", "--"},
                          work, count),
            added_to_each({"strace", "-f", "--seccomp-bpf", "-e", "trace=%process", "-o", folder / "log"},
                          work, count)};
}

Measurement measure_waits() {
    const test::TemporaryFolder folder;
    const auto work = [](int count) -> test::Command {
        return {test::build_path("bench/waits/ping-pong"), std::to_string(count / 2)};
    };
    constexpr int count = 40'000;
    const test::Command recorder{
        test::build_path("bin/braid"), "record", "--stacks", "--force", "-o", folder / "trace", "--"};
    return {added_to_each(recorder, work, count),
            added_to_each({"perf", "record", "-N", "-e", "context-switches", "-c", "1", "--switch-events",
                           "--call-graph", "dwarf", "-m", "32M", "-o", folder / "perf.data", "--"},
                          work, count)};
}

const Row processes_row({.name = "waits/added to a process",
                         .unit = "us",
                         .peer = "strace -f --seccomp-bpf",
                         .measure = measure_processes});
const Row waits_row({.name = "waits/added to a wait by --stacks",
                     .unit = "us",
                     .peer = "perf --call-graph dwarf",
                     .measure = measure_waits});

}  // namespace
}  // namespace braid::bench
