#include <filesystem>
#include <sstream>

#include "record/served.hpp"
#include "support/machine.hpp"

namespace braid::test {

using testing::HasSubstr;

TEST(Kernel, EventSystemCallEventIsInExactlyThatOrder) {
    SKIP_WITHOUT_TRACEPOINT("syscalls/sys_enter_getppid");
    for (const Command& options : {Command{"-k", "sched:*", "-k", "syscalls:*"},
                                   {"-k", "syscalls:sys_*_getppid", "--clock", "clock_gettime"}}) {
        const Recording recording;
        ASSERT_EQ(recording.record(options, {program("scenarios"), "alternate"}).status, 0);
        std::string order;
        for (const Printed& event : print_events(recording.trace)) {
            if (event.name == "test:tick") order += event.number("writer") ? "b" : "a";
            if (event.name == "syscalls:sys_enter_getppid") order += "(";
            if (event.name == "syscalls:sys_exit_getppid") order += ")";
        }
        std::string expected;
        while (expected.size() < 4 * 2000) {
            expected += "a()b";
        }
        EXPECT_TRUE(order == expected)
            << order.substr(std::ranges::mismatch(order, expected).in1 - order.begin(), 40);
    }
}

TEST(Kernel, PerfScriptAgrees) {
    SKIP_WITHOUT_TRACEPOINT("sched/sched_process_exit");
    const Recording recording;
    recording.record({"-k", "sched:sched_process_*", "-k", "sched:sched_wak*", "-k", "syscalls:*"},
                     {program("scenarios"), "fork"});
    const std::string file = recording.trace + "/perf.data";
    const std::vector<std::string> theirs =
        split_lines(run({"perf", "script", "--ns", "-F", "tid,time,event,trace", "-i", file}).output);
    std::vector<Printed> ours = print_events(file);
    std::erase_if(ours, [](const Printed& event) { return event.name.starts_with("braid:"); });
    ASSERT_EQ(ours.size(), theirs.size());
    ASSERT_GT(ours.size(), 300U);
    for (std::size_t index = 0; index < ours.size(); ++index) {
        std::int64_t thread = 0;
        std::int64_t seconds = 0;
        std::int64_t nanoseconds = 0;
        char separator = 0;
        std::string name;
        std::istringstream(theirs[index]) >> thread >> seconds >> separator >> nanoseconds >> separator >>
            name;
        const Printed& event = ours[index];
        ASSERT_EQ(std::tuple(event.thread, event.time, event.name + ":"),
                  std::tuple(thread, seconds * 1'000'000'000 + nanoseconds, name));
        const std::string value =
            event.name == "raw_syscalls:sys_exit"
                ? "NR " + std::to_string(event.number("id")) + " = " + std::to_string(event.number("ret"))
            : event.name == "sched:sched_process_fork"
                ? "child_pid=" + std::to_string(event.number("child_pid"))
                : "";
        EXPECT_THAT(theirs[index], HasSubstr(value));
    }
    EXPECT_EQ(print_events(recording.trace, "sched:sched_process_fork").size(), 21U);
    EXPECT_THAT(print_events(recording.trace, "syscalls:sys_enter_write").back().fields,
                HasSubstr(R"("fd":1,)"));
    require_babeltrace_agrees(recording.trace);
}

TEST(Kernel, AWideGlobRecordsOnlyWhatItNames) {
    SKIP_WITHOUT_TRACEPOINT("syscalls/sys_enter_getppid");
    const Recording recording;
    recording.record({"-e", "none", "-k", "syscalls:sys_enter_get*"}, {program("scenarios"), "alternate"});
    EXPECT_THAT(describe_events(recording.trace),
                testing::Each(testing::StartsWith("syscalls:sys_enter_get")));
    EXPECT_EQ(print_events(recording.trace, "*_getppid").size(), 2000U);
    EXPECT_THAT(recording.record({"-k", "shed:*"}, {"true"}).errors,
                HasSubstr("'shed:*' matches no kernel event"));
    EXPECT_THAT(run_braid({"list", "--kernel", "-e", "sched_switch"}).output,
                HasSubstr("prev_comm: char[16], prev_pid: pid_t"));
}

TEST(Kernel, SwitchesNamesAndMappingsAreOnByDefault) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Recording recording;
    recording.record({}, {build_path("examples/shop/example-shop")});
    EXPECT_GT(print_events(recording.trace, "braid:switch").size(), 8U);
    EXPECT_THAT(print_events(recording.trace, "braid:mmap").front().fields, HasSubstr("example-shop"));
    EXPECT_THAT(run_braid({"print", "-e", "shop:paid", recording.trace}).output, HasSubstr("clerk-"));
}

TEST(Kernel, WithoutPerfEventsTheProgramsOwnRemain) {
    const Recording recording;
    const Outcome outcome = run(Command{"env", "ASAN_OPTIONS=detect_leaks=0", "strace", "-o", "/dev/null",
                                        "-e", "inject=perf_event_open:error=ENOSYS"} +
                                recording.command({}, {program("scenarios"), "ticks", "0", "9"}));
    EXPECT_THAT(outcome.errors,
                HasSubstr("warning: not recording kernel events: this kernel has no perf events"));
    EXPECT_EQ(count_ticks(recording.trace), 9U);
    EXPECT_THAT(run_braid({"print", recording.trace}).output, HasSubstr("scenarios"));
}

TEST(Kernel, FunctionsGetNamedSpansWithoutLinkingBraid) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Recording recording;
    ASSERT_EQ(recording.record({"--functions"}, {program("calls")}).status, 0);
    const std::vector<std::string> events = describe_events(recording.trace);
    EXPECT_THAT(events,
                testing::Contains(testing::AllOf(HasSubstr("function:begin"), HasSubstr("\"fibonacci\"")))
                    .Times(177));
    EXPECT_THAT(events.back(), testing::AllOf(HasSubstr("function:end"), HasSubstr("\"main\"")));
}

TEST(Kernel, SamplesHaveCallStacks) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Recording recording;
    ASSERT_EQ(recording.record({"--sample", "1000"}, {program("calls"), "spin"}).status, 0);
    EXPECT_THAT(describe_events(recording.trace),
                testing::Contains(testing::ContainsRegex("spin.*main")).Times(testing::Gt(20)));
    EXPECT_THAT(run({"perf", "script", "-i", recording.trace + "/perf.data"}).output, HasSubstr("spin"));
}

}  // namespace braid::test
