// What happens when the pool fills.

#include <csignal>
#include <filesystem>
#include <map>

#include "record/built.hpp"

namespace braid::test {

using testing::HasSubstr;

TEST(Lossless, BusyThreadsWaitForASmallPool) {
    const Built built;
    built.record({"--buffer-size", "256K"}, {program("scenarios"), "live", "16", "50000"});
    EXPECT_EQ(count_ticks(built.trace), 800'000U);
    built.expect_whole(true);
}

TEST(Lossless, ThousandsOfQuietThreadsFitEvenUnderDrop) {
    const Built built;
    built.record({"--drop"}, {program("scenarios"), "live", "3000", "3"});
    EXPECT_EQ(count_ticks(built.trace), 9000U);
    EXPECT_FALSE(built.report().contains("recorder_waits"));
}

TEST(Lossless, EachHoleIsMarkedWhereItIs) {
    const Built built;
    built.record({"--drop", "--buffer-size", "256K"}, {program("scenarios"), "live", "1200", "1500"});
    std::map<std::int64_t, std::int64_t> next;
    std::uint64_t holes = 0;
    for (const Printed& event : print_events(built.trace)) {
        if (event.name == "braid:lost") {
            next[event.thread] += event.number("count");
            ++holes;
        } else if (event.name == "test:tick") {
            ASSERT_EQ(event.number("sequence"), next[event.thread]++) << event.thread;
        }
    }
    EXPECT_GT(holes, 0U);
    EXPECT_THAT(next, testing::AllOf(testing::SizeIs(1200), testing::Each(testing::Pair(testing::_, 1500))));
    built.expect_whole(false);
    EXPECT_EQ(run({"babeltrace2", "-o", "dummy", built.trace}).status, 0);
}

/// Its one span outlasts the pool while the recorder is stopped, for as many milliseconds as its argument
/// says.
constexpr const char* stopping_program = R"(#include <braid/trace.h>
    #include <signal.h>
    #include <stdlib.h>
    #include <unistd.h>
    BRAID_EVENT(test, tick, (u32, writer), (u32, sequence));
    int main(int count, char** arguments) {
        const pid_t recorder = getppid();
        const int pause = count == 2 ? atoi(arguments[1]) : 0;
        kill(recorder, SIGSTOP);
        if (pause && fork() == 0) { usleep(1000 * (unsigned)pause); kill(recorder, SIGCONT); _exit(0); }
        { BRAID_SCOPE("work"); for (unsigned index = 0; index < 200000; ++index) BRAID_TRACE(test, tick, 0, index); }
        kill(recorder, SIGCONT);
    })";

TEST(Lossless, AWaitIsShownAsBraids) {
    const Built built;
    built.record({"--block", "--buffer-size", "256K"}, {built.build(stopping_program), "500"});
    EXPECT_EQ(info_number(built.trace, "events"), 200'002U);
    const nlohmann::json report = built.report();
    const std::int64_t waited = report["recorder_waits"]["total"];
    EXPECT_GT(waited, 0);
    ASSERT_EQ(report["spans"].size(), 1U);
    EXPECT_EQ(report["spans"][0]["self"].get<std::int64_t>() + waited, report["spans"][0]["total"]);
    EXPECT_EQ(report["slowest"][0]["waited_for_recorder"], waited);
    EXPECT_THAT(built.expect_whole(true), HasSubstr("a wait for the recorder"));
}

TEST(Lossless, AStalledRecorderHoldsNoProgramForEver) {
    for (const Command& options : {Command{}, {"--drop"}}) {
        const Built built;
        built.record(options + Command{"--buffer-size", "256K"}, {built.build(stopping_program)});
        EXPECT_GT(info_number(built.trace, "lost"), 0U);
        EXPECT_EQ(info_number(built.trace, "events") + info_number(built.trace, "lost"), 200'002U);
    }
}

TEST(Lossless, ThePoolGrowsWithoutTheRecorderAndAfterMlockall) {
    const Built built;
    const std::string app = built.build(R"(#include <braid/trace.h>
        #include <signal.h>
        #include <sys/mman.h>
        #include <unistd.h>
        BRAID_EVENT(test, wide, (u64, first), (u64, second));
        int main(void) {
            if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) return 9;
            kill(getppid(), SIGSTOP);
            for (unsigned index = 0; index < 500000; ++index) BRAID_TRACE(test, wide, index, index);
            kill(getppid(), SIGCONT);
            return mmap(0, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
        })");
    Command limited{"prlimit", "--memlock=8388608"};
    if (geteuid() == 0)
        limited = limited + Command{"setpriv", "--bounding-set", "-ipc_lock", "--inh-caps", "-ipc_lock"};
    if (!can_run(limited)) GTEST_SKIP() << "this user cannot lock 8 MiB";
    EXPECT_EQ(built.record({"--drop"}, limited + Command{app}).status, 0);
    EXPECT_EQ(info_number(built.trace, "events"), 500'000U);
}

TEST(Lossless, WithoutARecorderAfterGivingUpRoot) {
    if (geteuid() != 0) GTEST_SKIP() << "needs root";
    for (const char* step : {"setuid(65534)", "chroot(\"/proc\")"}) {
        const Built built;
        const std::string app = built.build(std::string(R"(#include <braid/trace.h>
            #include <sys/wait.h>
            #include <unistd.h>
            BRAID_EVENT(test, wide, (u64, first), (u64, second));
            int main(void) {
                closefrom(3);
                if ()") + step + R"( != 0 || wait(0) != -1) return 9;
                for (unsigned index = 0; index < 2000000; ++index) BRAID_TRACE(test, wide, index, index);
            })");
        const Outcome outcome = run({"env", "BRAID_OUTPUT=" + built.trace, app});
        EXPECT_EQ(outcome.status, 0);
        EXPECT_EQ(outcome.errors, "");
        EXPECT_EQ(info_number(built.trace, "events"), 2'000'000U);
        EXPECT_FALSE(std::filesystem::exists(built.trace + "/pool"));
        built.expect_whole(true);
    }
}

TEST(Lossless, WithoutARecorderInAProgramThatIsExecutedAsAnotherUser) {
    if (geteuid() != 0) GTEST_SKIP() << "needs root";
    const Built built;
    std::filesystem::permissions(built.path(), std::filesystem::perms::all);
    std::filesystem::copy(program("scenarios-alone"), built / "ticker");
    const std::string app = built.build(R"(#include <braid/trace.h>
        #include <unistd.h>
        int main(int count, char** arguments) {
            BRAID_MARK("as root");
            return count < 2 || setuid(65534) != 0 || execv(arguments[1], arguments + 1);
        })");
    EXPECT_EQ(
        run({"env", "BRAID_OUTPUT=" + built.trace, app, built / "ticker", "ticks", "0", "2000000"}).errors,
        "");
    EXPECT_EQ(info_number(built.trace, "events"), 2'000'001U);
    built.expect_whole(true);
}

TEST(Lossless, AClockThatStepsBackKeepsAThreadsOrder) {
    const Built built;
    write_file(built / "clock.c", R"(#include <time.h>
        volatile long behind;
        unsigned long long braid_clock(void) {
            struct timespec now;
            clock_gettime(CLOCK_MONOTONIC_RAW, &now);
            return (unsigned long long)(now.tv_sec * 1000000000LL + now.tv_nsec - behind);
        })");
    compile(built.path(), "gcc -shared -fPIC clock.c -o clock.so");
    const std::string app = built.build(R"(#include <braid/trace.h>
        BRAID_EVENT(test, tick, (u32, writer), (u32, sequence));
        extern volatile long behind;
        int main(void) {
            for (unsigned index = 0; index < 5000; ++index) { behind = ((long)index % 3 - 1) * 5000000; BRAID_TRACE(test, tick, 0, index); }
        })",
                                        built / "clock.so" + " -lbraid");
    const Outcome outcome =
        built.record({"--clock", "function,library=" + built / "clock.so" + ",frequency=1GHz"}, {app});
    EXPECT_THAT(outcome.errors, HasSubstr("the clock was disturbed"));
    EXPECT_EQ(count_ticks(built.trace), 5000U);
}

}  // namespace braid::test
