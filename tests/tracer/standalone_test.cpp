#include <gmock/gmock.h>
#include <sys/statvfs.h>

#include <filesystem>

#include "support/recording.hpp"

namespace braid::test {

Outcome run_alone(const Recording& recording, const Command& arguments, const Command& variables = {}) {
    return run(Command{"env", "-C", recording.path(), "BRAID_OUTPUT=trace"} + variables +
               Command{program("scenarios")} + arguments);
}

TEST(Standalone, RecordsMoreThanThePoolHoldsWithoutAThread) {
    const Recording recording;
    EXPECT_EQ(run_alone(recording, {"live", "4", "500000"}).errors, "");
    EXPECT_EQ(info_number(recording.trace, "events"), 2'000'000U);
    EXPECT_EQ(info_number(recording.trace, "lost"), 0U);
    EXPECT_FALSE(std::filesystem::exists(recording.trace + "/pool"));
    EXPECT_EQ(reported(run_alone(recording, {"footprint"}).output, "threads"), 1U);
    EXPECT_EQ(info_number(recording.trace, "events"), 2'000'010U) << "a second run is added to the first";
}

TEST(Standalone, FollowsTheHostsHabits) {
    for (const Command& arguments : {Command{"fork"},
                                     {"fork", "raw"},
                                     {"exec"},
                                     {"close"},
                                     {"interrupt", "longjmp"},
                                     {"storm", "50000"},
                                     {"reload", program("plugin-static.so")}}) {
        const Recording recording;
        const Outcome outcome = run_alone(recording, arguments);
        ASSERT_EQ(outcome.status, 0) << outcome.errors;
        EXPECT_EQ(count_ticks(recording.trace), reported(outcome.output)) << arguments[0];
        require_babeltrace_agrees(recording.trace);
        EXPECT_FALSE(std::filesystem::exists(recording.trace + "/pool")) << arguments[0];
    }
}

TEST(Standalone, ChoosesEventsAndClockAndNamesThreads) {
    const Recording recording;
    run_alone(recording, {"mixed"}, {"BRAID_EVENTS=nothing, test:tick", "BRAID_CLOCK=clock_gettime"});
    EXPECT_EQ(info_number(recording.trace, "events"), 40000U);
    EXPECT_THAT(run_braid({"info", recording.trace}).output, testing::HasSubstr("clock_gettime"));
    EXPECT_THAT(run_braid({"print", "--where", "sequence == 0", recording.trace}).output,
                testing::HasSubstr("scenarios"));
}

TEST(Standalone, AFolderThatCannotBeMadeIsOneWarning) {
    const Outcome outcome =
        run({"env", "BRAID_OUTPUT=/proc/nowhere", program("scenarios"), "ticks", "0", "5"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(split_lines(outcome.errors),
                testing::ElementsAre(testing::HasSubstr("BRAID_OUTPUT=/proc/nowhere")));
}

TEST(Standalone, LeavesAStrangersFileAlone) {
    const Recording recording;
    write_file(recording.trace + "/pool", "mine");
    EXPECT_THAT(run_alone(recording, {"ticks", "0", "5"}).errors, testing::HasSubstr("not braid's"));
    EXPECT_EQ(read_file(recording.trace + "/pool"), "mine");
}

TEST(Standalone, NeverDrainsOnASmallSignalStack) {
    const Recording recording;
    ASSERT_EQ(run_alone(recording, {"small-stack"}).status, 0);
    EXPECT_EQ(info_number(recording.trace, "events"), 600000U);
}

TEST(Standalone, ItsFilesNeverBecomeStandardOutput) {
    const Recording recording;
    ASSERT_EQ(run_alone(recording, {"closed-output"}).status, 0);
    EXPECT_EQ(info_number(recording.trace, "events"), 1500000U);
    EXPECT_EQ(info_number(recording.trace, "lost"), 0U);
}

TEST(Standalone, ASetUidProgramIgnoresTheEnvironment) {
    const Recording recording;
    struct statvfs mount{};
    if (geteuid() != 0 || statvfs(recording.path().c_str(), &mount) != 0 || (mount.f_flag & ST_NOSUID))
        GTEST_SKIP() << "needs root and set-uid files";
    const std::string copy = recording / "privileged";
    ASSERT_EQ(run({"install", "-o", "65534", "-m", "4755", program("scenarios-alone"), copy}).status, 0);
    std::filesystem::permissions(recording.path(), std::filesystem::perms::all);
    EXPECT_EQ(run({"env", "BRAID_OUTPUT=" + recording.trace, copy, "ticks", "0", "5"}).output, "emitted 5\n");
    EXPECT_FALSE(std::filesystem::exists(recording.trace));
    recording.record({}, {copy, "ticks", "0", "5"});
    EXPECT_EQ(info_number(recording.trace, "events"), 0U);
}

}  // namespace braid::test
