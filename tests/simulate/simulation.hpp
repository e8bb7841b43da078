#pragma once

#include <fcntl.h>
#include <gmock/gmock.h>

#include "simulate/captures.hpp"
#include "simulate/qemu.hpp"
#include "support/compiler.hpp"
#include "support/files.hpp"

namespace braid::test {

/// A program from `programs/`, and how to trace it.
struct Scenario {
    std::string name;
    std::string program;  ///< Such as `aarch64/calls`
    simulate::TraceOptions options;
    bool per_thread = false;

    /// perf does not tell OpenCSD that a PTM has a return stack, and so goes astray.
    bool perf_can_decode() const {
        return options.unit.protocol != simulate::Protocol::ptm || !options.unit.return_stack;
    }
    std::string path() const { return build_path("tests/simulate/" + program); }
};

inline void PrintTo(const Scenario& scenario, std::ostream* out) {
    *out << scenario.name;
}

inline std::vector<Scenario> scenarios() {
    using simulate::Protocol;
    return {{"Etm4", "aarch64/calls"},
            {"Etm4Exceptions", "aarch64/throws", {.unit = {.return_stack = true}}},
            {"Etm4PerThread", "aarch64/calls", {.unit = {.context_ids = false, .timestamps = false}}, true},
            {"Etm4AArch32", "armv7/calls", {.cpus = 3, .sync_period = 256}},
            {"EteRaw", "aarch64/calls", {.unit = {Protocol::ete}, .cpus = 1, .raw = true}},
            {"Ptm", "armv7/calls", {.unit = {Protocol::ptm}}},
            {"PtmExceptions", "armv7/throws", {.unit = {Protocol::ptm}}},
            {"PtmReturnStack", "armv7/calls", {.unit = {.protocol = Protocol::ptm, .return_stack = true}}}};
}

/// A run of a scenario, with its trace in `perf.data` and `snapshot`.
struct Simulation : TemporaryFolder {
    explicit Simulation(const Scenario& scenario) {
        const Descriptor output(open((*this / "output").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
        execution =
            simulate::run_under_qemu({.command = {scenario.path()}, .slice = 5000, .output = output.get()});
        EXPECT_EQ(execution.status, 0);
        EXPECT_EQ(execution.cut_blocks, 0U);
        trace = simulate::encode(execution, scenario.options);
        simulate::write_perf_data(*this / "perf.data", execution, trace, {.per_thread = scenario.per_thread});
        simulate::write_snapshot(*this / "snapshot", execution, trace);
    }

    simulate::Execution execution;
    simulate::Trace trace;
};

/// Names the first difference, since printing either list would take long.
template <class Item>
void expect_same_list(const std::vector<Item>& actual, const std::vector<Item>& expected) {
    const auto [left, right] = std::ranges::mismatch(actual, expected);
    EXPECT_EQ(actual.size(), expected.size());
    if (left != actual.end() && right != expected.end()) {
        EXPECT_EQ(*left, *right) << "item " << left - actual.begin();
    }
}

}  // namespace braid::test

#define SKIP_WITHOUT_PROGRAM(scenario)                                                         \
    if (access((scenario).path().c_str(), X_OK) != 0 || !braid::test::has_program("qemu-arm")) \
    GTEST_SKIP() << "this needs qemu-user and a cross compiler"
