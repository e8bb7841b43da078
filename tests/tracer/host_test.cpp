#include <gmock/gmock.h>

#include "recording/pool.hpp"
#include "support/recording.hpp"

namespace braid::test {

struct Habit {
    std::string name;
    Command arguments;
    /// Too much for babeltrace2's descriptors, or for a sanitizer.
    bool heavy = false;
};

std::vector<Habit> habits() {
    return {
        {"Threads", {"live", "8", "10000"}},
        {"Fork", {"fork"}},
        {"ForkWithoutLibc", {"fork", "raw"}, true},
        {"FirstEventInAVforkChild", {"vfork"}, true},
        {"ForkInAHandlerInsideAnEvent", {"fork-inside"}},
        {"Daemon", {"daemon"}},
        {"Exec", {"exec"}},
        {"CloseEveryDescriptor", {"close"}},
        {"ConstructorsDestructorsAndExitingThreads", {"edges"}},
        {"FirstEventInAHandler", {"first-in-handler"}},
        {"SignalStorm", {"storm", "100000"}},
        {"HandlerInsideAnEvent", {"interrupt"}},
        {"LongjmpOutOfAHandler", {"interrupt", "longjmp"}, true},
        {"Errno", {"errno", "50000"}},
        {"MixedValues", {"mixed"}, true},
        {"ReloadALibrary", {"reload", program("plugin-shared.so")}},
        {"ReloadALibraryWithItsOwnTracer", {"reload", program("plugin-static.so")}},
        {"TwoStaticTracers", {"both", program("plugin-static.so"), program("plugin-other.so")}},
        {"FiveThousandLiveThreads", {"live", "5000", "6"}, true},
        {"HundredThousandShortThreads", {"short", "100000"}, true},
    };
}

TEST(Pool, HasTwoSmallChunksForEachOfFiveThousandThreads) {
    EXPECT_GE(recording::Geometry::for_size(64 << 20).tiers[0].count, 10'000U);
}

class Host : public testing::TestWithParam<Habit> {};

TEST_P(Host, LosesNoEvent) {
    const Recording recording;
    const Command limited{"sh", "-c", "ulimit -n 1024 && exec \"$@\"", "sh"};
    const Command edges = GetParam().arguments[0] == "edges" ? Command{"env", "AT_THE_EDGES=1"} : Command{};
    const Outcome outcome =
        run(limited + recording.command({}, edges + Command{program("scenarios")} + GetParam().arguments));
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_GT(reported(outcome.output), 0U);
    EXPECT_EQ(count_ticks(recording.trace), reported(outcome.output));

    EXPECT_EQ(reported(outcome.output, "growth"), 0U);
    EXPECT_LT(reported(outcome.output, "kibibytes"), 8192U);
    EXPECT_EQ(run(limited + Command{build_path("bin/braid"), "info", "--strict", recording.trace}).status, 0);
    if (!GetParam().heavy) require_babeltrace_agrees(recording.trace);
}

INSTANTIATE_TEST_SUITE_P(Habits, Host, testing::ValuesIn(habits()),
                         [](const auto& each) { return each.param.name; });

TEST(HostSanitizers, FindNothing) {
    for (const char* sanitized : {"scenarios-address", "scenarios-thread"}) {
        for (const Command& arguments : {Command{"mixed"},
                                         {"live", "8", "10000"},
                                         {"short", "1000"},
                                         {"exec"},
                                         {"first-in-handler"},
                                         {"reload", program("plugin-static.so")}}) {
            const Recording recording;
            // GCC 12's sanitizers cannot cope with as much address randomisation as newer kernels have.
            const Outcome outcome =
                recording.record({"--block", "--buffer-size", "256K"},
                                 Command{"setarch", "-R", program(sanitized)} + arguments);
            ASSERT_EQ(outcome.status, 0) << sanitized << " " << arguments[0] << "\n" << outcome.errors;
            EXPECT_EQ(count_ticks(recording.trace), reported(outcome.output))
                << sanitized << " " << arguments[0];
        }
    }
}

TEST(HostPrivileges, DroppingThemLosesNoEventEvenAcrossExec) {
    if (geteuid() != 0) GTEST_SKIP() << "needs root";
    const Recording recording;
    const Outcome outcome = recording.record({}, {program("scenarios-alone"), "exec", "as-nobody"});
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(count_ticks(recording.trace), 40100U);
}

TEST(HostLibraries, OneNameMayHaveDifferentFields) {
    const Recording recording;
    recording.record({"-e", "plugin:*"},
                     {program("scenarios"), "both", program("plugin-shared.so"), program("plugin-other.so")});
    EXPECT_THAT(describe_events(recording.trace),
                testing::ElementsAre(R"(plugin:loaded {"number":42})", R"(plugin:loaded {"name":"other"})"));
    require_babeltrace_agrees(recording.trace);
}

TEST(HostSignals, LeaveEventsInOrderEvenWhenTheirTimesAreEqual) {
    const Recording recording;
    const Outcome outcome = recording.record(
        {"--clock", "function,library=" + program("clocks.so") + ",name=microseconds,frequency=1MHz"},
        {program("scenarios"), "storm", "200000"});
    EXPECT_EQ(count_ticks(recording.trace), reported(outcome.output));
}

TEST(HostProcesses, LeaveNoChunkBehindHoweverTheyEnd) {
    const TemporaryFolder empty;
    std::vector<Command> commands{{program("scenarios"), "execs", "0"}};
    if (geteuid() == 0 && run({"unshare", "-pf", "--mount-proc", "true"}).status == 0) {
        commands.push_back({program("scenarios"), "forks", empty.path()});
        commands.push_back({"unshare", "-pf", "--mount-proc", program("scenarios"), "forks"});
    }
    for (const Command& command : commands) {
        const Recording recording;
        recording.record({"--block", "--buffer-size", "256K"}, command);
        EXPECT_EQ(count_ticks(recording.trace), 300U) << command[1];
    }
}

TEST(HostThreads, IdleOnesGiveUpTheirChunks) {
    const Recording recording;
    const Outcome outcome =
        recording.record({"--block", "--buffer-size", "256K"}, {program("scenarios"), "live", "600", "100"});
    EXPECT_EQ(count_ticks(recording.trace), 60000U) << outcome.errors;
}

TEST(HostUnrecorded, HasNoExtraThreadDescriptorOrSystemCall) {
    const Outcome outcome = run({"strace", "-qq", program("scenarios-alone"), "footprint"});
    EXPECT_EQ(reported(outcome.output, "threads"), 1U);
    EXPECT_EQ(reported(outcome.output, "descriptors"),
              split_lines(run({"ls", "/proc/self/fd"}).output).size() - 1);
    // Only the calls' names count, since the checkout's path may hold any word.
    EXPECT_THAT(split_lines(outcome.errors),
                testing::Each(testing::Not(
                    testing::ContainsRegex("^[a-z_]*(clone|sleep|futex|socket|madvise)|/dev/shm/braid"))));
}

}  // namespace braid::test
