// A recording never claims more than it knows.

#include <csignal>
#include <filesystem>

#include "base/files.hpp"
#include "record/built.hpp"
#include "recording/pool_file.hpp"

namespace braid::test {

using testing::HasSubstr;
namespace fs = std::filesystem;

TEST(Account, KnowsItsFiles) {
    SKIP_WITHOUT_PERF_EVENTS();
    for (const char* name :
         {"events/0/metadata", "events/0/stream-0", "events/0/stream-clock", "perf.data", "account.tsv"}) {
        for (const bool is_removed : {true, false}) {
            const Built built;
            built.record({}, {program("scenarios"), "ticks", "0", "500"});
            is_removed ? void(fs::remove(built.trace + "/" + name))
                       : fs::resize_file(built.trace + "/" + name, 0);
            EXPECT_THAT(built.expect_whole(false), HasSubstr(name));
        }
    }
}

TEST(Account, LeavesOutStrayCopies) {
    const Built built;
    for (int run_count = 0; run_count < 2; ++run_count) {
        run({"env", "BRAID_OUTPUT=" + built.trace, program("scenarios"), "ticks", "0", "500"});
    }
    built.expect_whole(true);
    fs::copy(built.trace + "/events/0", built.trace + "/events/0 copy");
    fs::copy(built.trace + "/events/1/stream-0", built.trace + "/events/1/stream-0 (1)");
    EXPECT_EQ(info_number(built.trace, "events"), 1000U);
    fs::remove_all(built.trace + "/events/1");
    EXPECT_THAT(built.expect_whole(false), HasSubstr("events/1/metadata is missing"));
}

TEST(Account, RecoveryKeepsWhatWasLost) {
    SKIP_WITHOUT_PERF_EVENTS();
    for (const bool has_pool : {true, false}) {
        Built built;
        Process recorder(built.command({}, built.server()));
        built.order(recorder, "t");
        kill(recorder.id(), SIGKILL);
        recorder.wait();
        if (!has_pool) recording::PoolFile::remove("", recording::PoolFile::find(built.trace));
        built.expect_whole(false);
        ASSERT_EQ(run_braid({"recover", built.trace}).status, 0);
        EXPECT_THAT(built.expect_whole(false),
                    HasSubstr(has_pool ? "kernel's events end early" : "its buffer is gone"));
    }
}

TEST(Account, SaysWhatWasTrimmedOrSwitchedOff) {
    Built built;
    Process recorder(built.command({"--max-size", "1M"}, built.server()));
    built.order(recorder, std::string(200, 't'));
    built.control({"disable", "test:*"});
    built.order(recorder, "tq");
    recorder.wait();
    EXPECT_EQ(built.report()["trimmed"], true);
    EXPECT_EQ(built.report()["switched_off"], true);
    const Outcome outcome = run_braid({"report", "--strict", built.trace});
    EXPECT_THAT(outcome.output, testing::Not(HasSubstr("Nothing was lost")));
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
}

TEST(Account, FollowingSaysWhatWasDeletedFirst) {
    Built built;
    Process recorder(built.command({"--max-size", "1M"}, built.server()));
    built.order(recorder, "t");
    Process follower({build_path("bin/braid"), "print", "--follow", "--strict", "--where", "sequence == 999",
                      built.trace});
    Served::await(follower, "sequence=999");
    kill(follower.id(), SIGSTOP);
    built.order(recorder, std::string(300, 't') + "q");
    recorder.wait();
    kill(follower.id(), SIGCONT);
    const Outcome outcome = follower.wait();
    EXPECT_THAT(outcome.output, HasSubstr("braid:lost"));
    EXPECT_EQ(outcome.status, 1);
}

TEST(Account, ASnapshotHoldsEachMomentThatAskedForOne) {
    const Built built;
    const std::string app = built.build(R"(#include <braid/trace.h>
        #include <signal.h>
        #include <unistd.h>
        BRAID_EVENT(test, tick, (u32, writer), (u32, sequence));
        int main(void) {
            kill(getppid(), SIGSTOP);
            for (unsigned index = 1; index < 900000; ++index) {
                BRAID_TRACE(test, tick, 0, index);
                if (index % 300000 == 0) { BRAID_MARK("trouble %u", index); BRAID_SNAPSHOT(); BRAID_SNAPSHOT(); }
            }
            kill(getppid(), SIGCONT);
        })");
    built.record({"--snapshot", "--max-size", "1M"}, {app});
    ASSERT_THAT(list_numbered(built.trace, "snapshot-"), testing::ElementsAre(1, 2));
    for (const int number : {1, 2}) {
        const std::string snapshot = built.trace + "/snapshot-" + std::to_string(number);
        EXPECT_EQ(print_events(snapshot, "mark:*").at(0).number("arg1"), 300'000 * number);
        EXPECT_EQ(print_events(snapshot, "test:tick").back().number("sequence"), 300'000 * number);
        EXPECT_EQ(run_braid({"info", "--strict", snapshot}).status, 0);
        EXPECT_LE(size_on_disk(snapshot), 1U << 20);
    }
}

TEST(Account, TheSnapshotOfACrashHoldsAQuietThreadsLastWords) {
    const Built built;
    const std::string app = built.build(R"(#include <braid/trace.h>
        #include <pthread.h>
        #include <signal.h>
        #include <unistd.h>
        BRAID_EVENT(test, tick, (u32, writer), (u32, sequence));
        static void* flood(void* unused) {
            for (unsigned index = 0; index < 900000; ++index) BRAID_TRACE(test, tick, 0, index);
            return unused;
        }
        int main(void) {
            pthread_t thread;
            kill(getppid(), SIGSTOP);
            BRAID_MARK("first");
            pthread_create(&thread, 0, flood, 0);
            pthread_join(thread, 0);
            BRAID_MARK("last");
            kill(getppid(), SIGCONT);
            raise(SIGKILL);
        })");
    built.record({"--snapshot", "--max-size", "1M"}, {app});
    EXPECT_EQ(print_events(built.trace, "mark:last").size(), 1U);
}

TEST(Account, AProgramThatOnlyDeclaresEventsIsNotMissed) {
    const Built built;
    built.record({}, {built.build("#include <braid/trace.h>\nBRAID_EVENT(test, unused);\nint main(void) {}",
                                  "-O2 -Wl,--as-needed -lbraid")});
    built.expect_whole(true);
}

TEST(Account, NorIsOneThatNeverStartsOrIsKeptOut) {
    const Built built;
    built.record({}, {"sh", "-c", R"(ldd "$0"; BRAID_POOL= "$0" ticks 0 5)", program("scenarios")});
    built.expect_whole(true);
}

TEST(Account, AThrottledProfileIsNotWhole) {
    SKIP_WITHOUT_CORPUS();
    Built built;
    built.trace = corpus_path("perf/quipper/perf.data.piped.target.throttled-3.4");
    EXPECT_THAT(built.expect_whole(false), HasSubstr("throttled"));
    built.trace = built / "none";
}

TEST(Account, OnlyThePoolsOfDeletedRecordingsAreReclaimed) {
    const Command unshared{"unshare", "--map-root-user", "--mount"};
    if (!can_run(unshared)) GTEST_SKIP() << "needs a mount namespace";
    const Built built;
    const std::string script = R"(mount -t tmpfs shm /dev/shm && cd "$1" || exit
        "$0" record -o deleted -- sh -c 'kill -KILL $PPID'
        "$0" record -o moved -- sh -c 'kill -KILL $PPID; exec "$0" ticks 0 7' "$2"
        rm -r deleted; mkdir aside; mv moved aside/kept
        "$0" record -o next -- true
        ls /dev/shm | grep -c ledger
        until "$0" info --json aside/kept | grep -q '"events":7'; do sleep 0.01; done
        "$0" recover aside/kept && ls /dev/shm)";
    const Outcome outcome =
        run(unshared + Command{"timeout", "30", "sh", "-c", script, build_path("bin/braid"), built.path(),
                               program("scenarios")});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_THAT(split_lines(outcome.output), testing::Contains("1"));
    EXPECT_THAT(outcome.output, testing::Not(HasSubstr("braid-pool")));
    EXPECT_THAT(outcome.errors, HasSubstr("freed"));
}

}  // namespace braid::test
