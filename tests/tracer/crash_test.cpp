#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

#include "recording/ledger.hpp"
#include "support/machine.hpp"
#include "support/recording.hpp"

namespace braid::test {

TEST(Crash, EveryFinishedEventSurvivesAKill) {
    const Recording recording;
    EXPECT_EQ(recording.record({}, {program("scenarios"), "die", "12345"}).status, 128 + SIGKILL);
    EXPECT_EQ(count_ticks(recording.trace), 12345U);
}

TEST(Crash, AWriterKilledAtAnyStepLosesOnlyItsUnfinishedEvent) {
    const std::pair<const char*, const char*> steps[] = {
        {"described", "1"},   {"entered", "500"}, {"stamped", "500"}, {"written", "500"},
        {"committed", "500"}, {"sealed", "2"},    {"claimed", "2"},   {"leased", "2"}};
    for (const auto& [step, arrival] : steps) {
        const Recording recording;
        const Outcome outcome = recording.record({}, {program("stepped"), step, arrival});
        ASSERT_EQ(outcome.status, 128 + SIGKILL) << step;
        EXPECT_EQ(count_ticks(recording.trace), reported(outcome.output)) << step;
        require_babeltrace_agrees(recording.trace);
    }
}

/// A program that records itself runs the recorder's drain, so this kills that at each of its steps.
TEST(Crash, ADrainKilledAtAnyStepNeitherLosesNorRepeats) {
    const std::pair<const char*, const char*> steps[] = {
        {"declared", "2"}, {"appended", "3"}, {"journalled", "5"}, {"applying", "31"}, {"emptied", "2"}};
    for (const auto& [step, arrival] : steps) {
        const Recording recording;
        const Outcome outcome =
            run({"env", "BRAID_OUTPUT=" + recording.trace, program("stepped"), step, arrival});
        ASSERT_EQ(outcome.status, 128 + SIGKILL) << step;
        EXPECT_EQ(info_number(recording.trace, "events"), reported(outcome.output) + 1) << step;
        ASSERT_EQ(run_braid({"recover", recording.trace}).status, 0);
        EXPECT_EQ(count_ticks(recording.trace), reported(outcome.output)) << step;
        EXPECT_EQ(run({"babeltrace2", "-o", "dummy", recording.trace}).status, 0) << step;
    }
}

/// Otherwise `--max-size` would keep old events, and delete those that follow them.
TEST(Crash, ADrainThatAWriterOvertakesLeavesNoGapInTheFiles) {
    const Recording recording;
    const Outcome outcome = run({"env", "BRAID_OUTPUT=" + recording.trace, program("overtaken")});
    ASSERT_EQ(outcome.status, 128 + SIGKILL) << outcome.errors;
    EXPECT_LT(count_ticks(recording.trace + "/events"), reported(outcome.output));
    ASSERT_EQ(run_braid({"recover", recording.trace}).status, 0);
    EXPECT_EQ(count_ticks(recording.trace), reported(outcome.output));
}

TEST(Crash, AKilledRecorderLeavesAllThatWasCommittedAndFreesABlockedProgram) {
    const Recording recording;
    write_file(recording / "commands", "tt");
    Process recorder(recording.command({"--block", "--buffer-size", "256K"},
                                       {program("scenarios"), "serve", recording / "commands"}));
    ASSERT_TRUE(eventually([&] { return recorder.output_so_far().ends_with("done 2\n"); }));
    run_braid({"ctl", recording.trace, "status"});  // has the kernel's records drained
    kill(recorder.id(), SIGKILL);
    run({"sh", "-c", "cat >> \"$0\"", recording / "commands"}, std::string(100, 't') + "q");
    ASSERT_TRUE(eventually([&] { return recorder.output_so_far().ends_with("done 102\n"); }));
    recorder.wait();

    const std::uint64_t ticks = count_ticks(recording.trace);
    EXPECT_GT(ticks, 10000U);
    const auto accounted = [&] {
        return info_number(recording.trace, "events") + info_number(recording.trace, "lost");
    };
    EXPECT_EQ(accounted(), 102 * 1002 + 1U);
    EXPECT_THAT(run_braid({"ctl", recording.trace, "status"}).errors, testing::HasSubstr("braid recover"));

    const std::string pool = std::filesystem::read_symlink(recording.trace + "/pool");
    ASSERT_EQ(run_braid({"recover", recording.trace}).status, 0);
    EXPECT_FALSE(std::filesystem::exists(pool));
    EXPECT_EQ(count_ticks(recording.trace), ticks);
    EXPECT_EQ(accounted(), 102 * 1002 + 1U);
    require_babeltrace_agrees(recording.trace);
    if (has_perf_events()) {
        EXPECT_THAT(
            run({"perf", "script", "--show-task-events", "-i", recording.trace + "/perf.data"}).output,
            testing::HasSubstr("PERF_RECORD_COMM exec: scenarios"));
    }
}

TEST(Crash, RecoveryWithoutThePoolCutsOffHalfPackets) {
    const Recording recording;
    recording.record({}, {program("scenarios"), "ticks", "0", "50"});
    std::filesystem::create_symlink("/dev/shm/braid-pool-that-is-gone", recording.trace + "/pool");
    const std::string stream = recording.trace + "/events/0/stream-0";
    write_file(stream, read_file(stream) + read_file(stream).substr(0, 70));
    EXPECT_THAT(run_braid({"recover", recording.trace}).errors, testing::HasSubstr("is gone"));
    EXPECT_EQ(count_ticks(recording.trace), 50U);
    require_babeltrace_agrees(recording.trace);
}

/// Has 51 ticks written to the files, and leaves 50 more in a pool beside them.
void leave_unfinished(const Recording& recording) {
    const std::string script = R"("$0" serve "$1" >"$1.out" & until [ -s "$1.out" ]; do sleep 0.01; done
                                  "$0" ticks 7 50; "$0" die 50; kill -KILL $!; wait)";
    write_file(recording / "commands", "");
    run({"env", "BRAID_OUTPUT=" + recording.trace, "BRAID_EVENTS=test:*", "sh", "-c", script,
         program("scenarios"), recording / "commands"});
}

TEST(Crash, RecoveryGoesOnInANewTraceWhereTheDiskLostTheEndOfAFile) {
    const Recording recording;
    leave_unfinished(recording);
    const std::string stream = recording.trace + "/events/0/stream-clock";
    std::filesystem::resize_file(stream, std::filesystem::file_size(stream) - 1);
    EXPECT_THAT(run_braid({"recover", recording.trace}).errors, testing::HasSubstr("never reached the disk"));
    EXPECT_EQ(count_ticks(recording.trace), 101U);
    require_babeltrace_agrees(recording.trace);
}

TEST(Crash, RecoveryOnAFullDiskWaitsForRoom) {
    const Command unshared{"unshare", "--map-root-user", "--mount"};
    if (run(unshared + Command{"true"}).status != 0) GTEST_SKIP() << "needs a mount namespace";
    const Recording recording;
    const std::string script = R"sh(mkdir "$0" && mount -t tmpfs -o size=256M disk "$0" || exit
                                  BRAID_OUTPUT="$0/trace" "$1" die 9000
                                  fallocate -l "$(df -B1 --output=avail "$0" | tail -1)" "$0/ballast"
                                  "$2" recover "$0/trace" && exit 1
                                  rm "$0/ballast" && "$2" recover "$0/trace" && cp -r "$0/trace" "$3")sh";
    const Outcome outcome =
        run(unshared + Command{"sh", "-c", script, recording / "disk", program("scenarios"),
                               build_path("bin/braid"), recording.trace});
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_THAT(outcome.errors, testing::HasSubstr("No space left on device; nothing was changed"));
    EXPECT_EQ(count_ticks(recording.trace), 9000U);
}

TEST(Crash, ADamagedLedgerIsRefusedAndLeftAsItIs) {
    using recording::Ledger;
    const Recording recording;
    leave_unfinished(recording);
    const std::string path = recording.trace + "/pool.ledger";
    const std::string sound = read_file(path);
    const std::pair<std::size_t, std::size_t> places[] = {
        {offsetof(Ledger, hostname), sizeof(Ledger::hostname)},
        {offsetof(Ledger, frequency), 8},
        {offsetof(Ledger, classes), sizeof(Ledger::EventClass)},
        {offsetof(Ledger, space_used), 8},
        {sizeof(Ledger), 8}};
    for (const auto& [place, size] : places) {
        const std::string damaged = std::string(sound).replace(place, size, size, '\xfc');
        write_file(path, damaged);
        EXPECT_THAT(run_braid_capped({"recover", recording.trace}).errors, testing::HasSubstr("sound ledger"))
            << place;
        EXPECT_THAT(run_braid_capped({"info", recording.trace}).errors, testing::HasSubstr("may be missing"));
        EXPECT_EQ(run_braid({"print", "--strict", recording.trace}).status, 1);
        EXPECT_TRUE(read_file(path) == damaged);
    }
}

TEST(Crash, ScribblingOnThePoolHarmsOnlyWhatItHits) {
    for (const Command& arguments : {Command{"1"}, {"2"}, {"3"}, {"4", "truncate"}}) {
        const Recording recording;
        const Outcome outcome =
            recording.record({"--buffer-size", "1M"}, Command{program("scenarios"), "scribble"} + arguments);
        EXPECT_EQ(outcome.status, 7) << outcome.errors;
        EXPECT_THAT(outcome.errors, testing::HasSubstr("braid: recorded"));
        const Outcome first = run_braid(
            {"print", "--format", "jsonl", "--where", "writer == 0 && sequence == 999", recording.trace});
        EXPECT_THAT(first.output, testing::HasSubstr(R"({"writer":0,"sequence":999})"));
    }
}

}  // namespace braid::test
