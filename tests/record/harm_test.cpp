// What a recorder must not break or hold up.

#include <csignal>
#include <filesystem>

#include "record/built.hpp"
#include "support/machine.hpp"

namespace braid::test {

using testing::HasSubstr;
using testing::Not;

TEST(NoHarm, ForceKeepsTheEarlierRecordingUntilTheCommandRuns) {
    const Recording recording;
    recording.record({}, {program("scenarios"), "ticks", "0", "5"});
    const std::string script = recording / "run.sh";
    write_file(script, "#!/bin/sh\r\ntrue\r\n");
    std::filesystem::permissions(script, std::filesystem::perms::owner_all);
    EXPECT_EQ(recording.record({"--force"}, {script}).status, 127);
    EXPECT_EQ(count_ticks(recording.trace), 5U);

    EXPECT_EQ(recording.record({"--force"}, {program("scenarios"), "ticks", "0", "7"}).status, 0);
    EXPECT_EQ(count_ticks(recording.trace), 7U);
    EXPECT_FALSE(std::filesystem::exists(recording.trace + "/.replaced"));
}

TEST(NoHarm, ALiveRecordingIsSafeFromAContainerWithItsOwnSharedMemory) {
    if (!can_unshare_mounts()) GTEST_SKIP() << "this user cannot make a mount namespace";
    Served served;
    Process recorder(served.command({}, served.server()));
    served.order(recorder, "t");
    const Command container{"unshare", "-m", "sh", "-c", R"(mount -t tmpfs x /dev/shm && exec "$@")", "sh"};
    EXPECT_THAT(run(container + served.command({"--force"}, {"true"})).errors,
                HasSubstr("is being recorded to now"));
    EXPECT_THAT(run(container + Command{build_path("bin/braid"), "recover", served.trace}).errors,
                HasSubstr("still being recorded"));
    served.order(recorder, "q");
    EXPECT_EQ(recorder.wait().status, 0);
    EXPECT_GT(count_ticks(served.trace), 0U);
}

TEST(NoHarm, CtlGivesUpOnAStoppedRecorderWhichThenChangesNothing) {
    Served served;
    Process recorder(served.command({}, served.server()));
    served.order(recorder, "t");
    ASSERT_EQ(served.control({"status"}).status, 0);
    kill(recorder.id(), SIGSTOP);
    const Outcome outcome = served.control({"disable", "test:*"});
    kill(recorder.id(), SIGCONT);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr("has not answered for 10 s"));
    EXPECT_THAT(served.control({"status"}).output, Not(HasSubstr("-test:*")));
    served.order(recorder, "q");
    recorder.wait();
}

TEST(NoHarm, ASignalReachesTheCommandOnce) {
    const Built built;
    // SIGUSR2 has the higher number, so it comes after any SIGUSR1 that the recorder passes on.
    const std::string app = built.build(R"(#include <signal.h>
        #include <stdio.h>
        #include <unistd.h>
        static volatile int counts[2];
        static void count(int number) { ++counts[number == SIGUSR2]; }
        int main(void) {
            signal(SIGUSR1, count);
            signal(SIGUSR2, count);
            puts("ready");
            fflush(stdout);
            while (!counts[0] || !counts[1]) usleep(100);
            usleep(50000);
            return 10 * counts[0] + counts[1];
        })");
    for (const bool to_group : {true, false, true, true}) {
        Process recorder(Command{"setsid"} + built.command({"--force"}, {app}));
        Served::await(recorder, "ready");
        kill(to_group ? -recorder.id() : recorder.id(), SIGUSR1);
        kill(recorder.id(), SIGUSR2);
        EXPECT_EQ(recorder.wait().status, 11);
    }
}

}  // namespace braid::test
