#include <gtest/gtest.h>
#include <unistd.h>

#include "support/files.hpp"
#include "support/machine.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

bool has(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

class Recorded : public testing::Test {
protected:
    /// Runs the program under `outer`, then braid with `options`, then `inner`.
    Outcome record(Command outer, const Command& options, const Command& inner = {}) const {
        outer.insert(outer.end(), {build_path("bin/braid"), "record", "-o", recording});
        outer.insert(outer.end(), options.begin(), options.end());
        outer.emplace_back("--");
        outer.insert(outer.end(), inner.begin(), inner.end());
        outer.push_back(build_path("tests/formats/recording/touch-pages"));
        return run(outer);
    }

    Command perf_record(Command options) const {
        options.insert(options.begin(), {"perf", "record", "-q", "-N", "--no-bpf-event", "-e",
                                         "page-faults:u", "-c", "1", "-d", "-o", folder / "perf.data"});
        return options;
    }

    /// Each page's event in `other` must lie between the two in the recording.
    void expect_causal_order(const std::string& other, const std::string& event_name) const {
        const Outcome merged = run_braid({"print", "--strict", "--format", "csv", other, recording});
        EXPECT_EQ(merged.status, 0);
        EXPECT_EQ(merged.errors, "");
        std::string address;
        int in_order = 0;
        bool seen = false;
        for (const std::string& line : split_lines(merged.output)) {
            if (has(line, ",page:before,")) {
                address = std::to_string(std::stoull(line.substr(line.rfind(':') + 1)));
                seen = false;
            } else if (has(line, ",page:after,")) {
                in_order += seen;
            } else if (has(line, event_name) && has(line, address)) {
                seen = true;
            }
        }
        EXPECT_EQ(in_order, 1000);
        EXPECT_TRUE(has(run_braid({"info", other, recording}).output, "estimated within"));
    }

    TemporaryFolder folder;
    std::string recording = folder / "braid";
};

TEST_F(Recorded, MergesWithASeparatePerfRecordInCausalOrder) {
    SKIP_WITHOUT_PERF_EVENTS();
    ASSERT_EQ(record({}, {}, perf_record({"-k", "CLOCK_MONOTONIC"})).status, 0);
    expect_causal_order(folder / "perf.data", "page-faults");
}

TEST_F(Recorded, AFolderStandsForEveryKindOfTraceInIt) {
    SKIP_WITHOUT_PERF_EVENTS();
    ASSERT_EQ(record({}, {}, perf_record({"-k", "CLOCK_MONOTONIC"})).status, 0);
    write_file(folder / "notes.dat", "no trace");
    write_file(folder / "perf.data.old", read_file(folder / "perf.data"));
    const Outcome named = run_braid({"print", "--format", "csv", folder / "perf.data", recording});
    const Outcome found = run_braid({"print", "--format", "csv", folder.path()});
    EXPECT_TRUE(has(found.output, "page-faults") && has(found.output, "braid:exec"));
    EXPECT_EQ(found.output.size(), named.output.size());
    EXPECT_EQ(found.errors, "");
}

TEST_F(Recorded, PerfsDefaultClockGivesAWarningWithTheRemedy) {
    SKIP_WITHOUT_PERF_EVENTS();
    ASSERT_EQ(record({}, {}, perf_record({})).status, 0);
    const Outcome merged = run_braid({"print", recording, folder / "perf.data"});
    EXPECT_TRUE(has(merged.errors, "is unknown") && has(merged.errors, "perf record -k")) << merged.errors;
    EXPECT_TRUE(has(merged.output, "page-faults") && has(merged.output, "page:before"));
    const Outcome moved =
        run_braid({"info", recording, folder / "perf.data", "--offset", folder / "perf.data=1s"});
    EXPECT_TRUE(has(moved.output, "manual: moved by 1000000000 ns"));
    EXPECT_EQ(moved.errors, "");
}

TEST_F(Recorded, MergesWithLttngUstInCausalOrder) {
    if (geteuid() == 0 && !can_unshare_mounts()) GTEST_SKIP() << "LTTng's daemon cannot be isolated here";
    const Outcome outcome = record({source_path("tests/formats/recording/with_lttng.sh"), folder.path()}, {});
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    expect_causal_order(folder / "lttng", "lttng_ust_tracef:event");
}

TEST_F(Recorded, TextNamesFunctionsSwitchesAndCounters) {
    SKIP_WITHOUT_PERF_EVENTS();
    ASSERT_EQ(record({}, {"--functions"}).status, 0);
    const std::string text = run_braid({"print", recording}).output;
    for (const char* expected : {"  main {\n", "    touch_page {\n", "    } touch_page  ", "off CPU\n",
                                 "on CPU after ", " = 1000\n"}) {
        EXPECT_TRUE(has(text, expected)) << expected << " is not in\n" << text.substr(0, 2000);
    }
    const Outcome late = run_braid({"print", recording, "--from", "100ms", "--where", "function == 'main'"});
    EXPECT_TRUE(has(late.output, "} main")) << late.output;
}

TEST_F(Recorded, AWideGlobShowsSystemCallsUnderTheirOwnNames) {
    SKIP_WITHOUT_TRACEPOINT("syscalls/sys_enter_close");
    ASSERT_EQ(record({}, {"-k", "syscalls:*", "-k", "raw_syscalls:sys_exit"}).status, 0);
    const auto count = [&](const std::string& name, const std::string& where) {
        return split_lines(run_braid({"print", recording, "-e", name, "--where", where}).output).size();
    };
    EXPECT_EQ(count("syscalls:sys_enter_close", "(fd & 0xffffffff) == 0xfffffffe"), 1000U);
    EXPECT_GE(count("syscalls:sys_exit_close", "ret == -9"), 1000U);
    EXPECT_GE(count("raw_syscalls:sys_exit", "ret == -9"), 1000U);
}

}  // namespace
}  // namespace braid::test
