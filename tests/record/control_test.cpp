#include <csignal>
#include <filesystem>
#include <set>

#include "base/files.hpp"
#include "base/folder.hpp"
#include "base/read_whole.hpp"
#include "base/scan.hpp"
#include "clock/clock.hpp"
#include "record/rule_log.hpp"
#include "record/served.hpp"
#include "support/machine.hpp"

namespace braid::test {

using testing::ElementsAre;
using testing::HasSubstr;

/// The batches of the `serve` scenario that a trace holds, each of which must be whole.
std::vector<std::int64_t> batches_in(const std::string& trace) {
    std::map<std::int64_t, int> counts;
    for (const Printed& tick : print_events(trace, "test:tick")) {
        if (tick.number("writer") == 0) ++counts[tick.number("sequence") / 1000];
    }
    std::vector<std::int64_t> batches;
    batches.reserve(counts.size());
    for (const auto& [batch, count] : counts) {
        batches.push_back(count == 1000 ? batch : -1);
    }
    return batches;
}

TEST(Control, EnablesAndDisablesWhileRunning) {
    Served served;
    Process recorder(served.command({"-e", "span:*"}, served.server()));
    served.order(recorder, "t");
    EXPECT_EQ(served.control({"enable", "test:*"}).status, 0);
    served.order(recorder, "t");
    EXPECT_THAT(served.control({"status"}).output,
                testing::AllOf(HasSubstr("+span:* +test:*"), HasSubstr("1,004 events")));
    EXPECT_THAT(batches_in(served.trace), ElementsAre(1)) << "a running recording can be read";
    EXPECT_EQ(served.control({"disable", "test:tick"}).status, 0);
    served.order(recorder, "t");
    EXPECT_THAT(served.control({"snapshot"}).errors, HasSubstr("--snapshot"));
    served.order(recorder, "q");
    recorder.wait();
    EXPECT_THAT(batches_in(served.trace), ElementsAre(1));
    EXPECT_EQ(print_events(served.trace, "span:batch").size(), 6U);
    EXPECT_THAT(served.control({"status"}).errors, HasSubstr("nothing is recording"));
}

/// The lines of a folder's rule-changes.tsv without their times, which must lie between `earliest` and now.
std::vector<std::string> rule_changes_in(const std::string& folder, std::uint64_t earliest) {
    const std::string path = folder + "/rule-changes.tsv";
    using std::filesystem::perms;
    EXPECT_EQ(std::filesystem::status(path).permissions(), perms::owner_read | perms::owner_write);
    std::vector<std::string> changes;
    for (const std::string& line : split_lines(read_whole(path))) {
        std::string_view rest = line;
        const std::uint64_t begin = to_number(take_until(rest, '\t')).value_or(0);
        const std::uint64_t end = to_number(take_until(rest, '\t')).value_or(0);
        EXPECT_GE(begin, std::exchange(earliest, begin));
        EXPECT_GT(end, begin);
        EXPECT_LE(end, clock::system_time(CLOCK_MONOTONIC_RAW));
        changes.emplace_back(rest);
    }
    return changes;
}

TEST(Control, RuleChangesAreWrittenWithTheirTimes) {
    Served served;
    Process recorder(served.command({}, served.server()));
    served.order(recorder, "t");
    EXPECT_FALSE(std::filesystem::exists(served.trace + "/rule-changes.tsv"));
    const std::uint64_t before = clock::system_time(CLOCK_MONOTONIC_RAW);
    EXPECT_EQ(served.control({"disable", "test:*", "span:batch"}).status, 0);
    EXPECT_THAT(served.control({"enable", std::string(40000, 'x')}).errors, HasSubstr("nothing was changed"));
    EXPECT_EQ(served.control({"enable", "test:tick"}).status, 0);
    served.order(recorder, "q");
    recorder.wait();
    EXPECT_THAT(rule_changes_in(served.trace, before),
                ElementsAre("disable\ttest:*", "disable\tspan:batch", "enable\ttest:tick"));

    write_file(served.trace + "/.rule-changes.tsv", "");
    EXPECT_EQ(served.record({"--force"}, {"true"}).status, 0);
    EXPECT_FALSE(std::filesystem::exists(served.trace + "/rule-changes.tsv"));
    EXPECT_FALSE(std::filesystem::exists(served.trace + "/.rule-changes.tsv"));
}

TEST(Control, SnapshotsAndRecoveryCarryTheRuleChanges) {
    Served served;
    Process recorder(served.command({"--snapshot"}, served.server()));
    served.order(recorder, "t");
    const std::uint64_t before = clock::system_time(CLOCK_MONOTONIC_RAW);
    EXPECT_EQ(served.control({"disable", "test:*"}).status, 0);
    EXPECT_EQ(served.control({"snapshot"}).status, 0);
    EXPECT_EQ(served.control({"enable", "test:*"}).status, 0);
    kill(recorder.id(), SIGKILL);
    served.order(recorder, "tq");
    recorder.wait();
    EXPECT_EQ(run_braid({"recover", served.trace}).status, 0);
    EXPECT_THAT(rule_changes_in(served.trace + "/snapshot-1", before), ElementsAre("disable\ttest:*"));
    EXPECT_THAT(rule_changes_in(served.trace + "/snapshot-2", before),
                ElementsAre("disable\ttest:*", "enable\ttest:*"));
}

TEST(Control, ARuleChangeHasItsLineBeforeItIsMade) {
    const TemporaryFolder folder;
    const std::string globs[] = {"test:*"};
    std::string during;
    record::RuleLog().note_change(folder.path(), false, globs,
                                  [&] { during = read_whole(folder / "rule-changes.tsv"); });
    const std::string begin = during.substr(0, during.find('\t'));
    EXPECT_EQ(during, begin + "\t" + begin + "\tdisable\ttest:*\n");
}

TEST(Control, FollowingShowsEachEventOnceAsItComes) {
    Served served;
    Process recorder(served.command({"--max-size", "4M"}, served.server()));
    served.order(recorder, "t");
    Process follower({build_path("bin/braid"), "print", "--follow", "--format", "jsonl", served.trace});
    Served::await(follower, R"("sequence":999})");
    for (int round = 0; round < 5; ++round) {
        served.order(recorder, "tttttttttt");
        usleep(70000);
    }
    Served::await(follower, R"("sequence":50999})");
    served.order(recorder, "tq");
    recorder.wait();
    const Outcome followed = follower.wait();
    EXPECT_EQ(followed.errors, "");
    const auto ticks_in = [](const std::string& output) {
        std::vector<std::string> lines = split_lines(output);
        std::erase_if(lines,
                      [](const std::string& line) { return line.find("test:tick") == std::string::npos; });
        return lines;
    };
    EXPECT_EQ(ticks_in(followed.output).size(), 52001U);
    EXPECT_TRUE(ticks_in(followed.output) ==
                ticks_in(run_braid({"print", "--format", "jsonl", served.trace}).output));
}

TEST(Control, ADurationEndsTheRecordingAndNotTheProgram) {
    std::vector<std::int64_t> batches;
    // On a busy machine the shorter one can be up before the first batch is.
    for (const char* duration : {"500ms", "15s"}) {
        Served served;
        write_file(served.commands, "t");
        served.given = 1;
        Process recorder(
            served.command({"--duration", duration, "--block", "--buffer-size", "256K"}, served.server()));
        Served::await(recorder, "braid: recorded");
        served.order(recorder, std::string(50, 't') + "q");
        EXPECT_EQ(recorder.wait().status, 0);
        batches = batches_in(served.trace);
        if (!batches.empty() && batches.front() == 0) break;
    }
    EXPECT_THAT(batches, ElementsAre(0));
}

TEST(Control, AMaximumSizeKeepsTheLatest) {
    const Recording recording;
    const Command kernel = has_tracepoint("syscalls/sys_enter_getppid")
                               ? Command{"-k", "syscalls:sys_enter_getppid"}
                               : Command{};
    const std::string script = R"(for round in $(seq 12); do "$0" alternate; done; "$0" ticks 7 300000)";
    recording.record(kernel + Command{"--block", "--max-size", "1M"},
                     {"sh", "-c", script, program("scenarios")});
    EXPECT_LE(size_on_disk(recording.trace), 1U << 20);
    const std::vector<Printed> ticks = print_events(recording.trace, "test:tick");
    ASSERT_GT(ticks.size(), 10000U);
    EXPECT_EQ(ticks.front().number("sequence") + static_cast<std::int64_t>(ticks.size()), 300000);
    EXPECT_EQ(ticks.back().number("sequence"), 299999);
    require_babeltrace_agrees(recording.trace);
}

TEST(Control, AFlightRecorderSavesOnRequestOnACallAndOnDeath) {
    Served served;
    Process recorder(served.command({"--snapshot", "--max-size", "1M"}, served.server()));
    served.order(recorder, "tt");
    EXPECT_EQ(served.control({"snapshot"}).output, served.trace + "/snapshot-1\n");
    served.order(recorder, "ts");
    Served::await(recorder, "snapshot-2");
    served.order(recorder, std::string(200, 't'));
    kill(static_cast<pid_t>(reported(recorder.output_so_far(), "ready")), SIGKILL);
    EXPECT_EQ(recorder.wait().status, 128 + SIGKILL);

    EXPECT_THAT(list_numbered(served.trace, "snapshot-"), ElementsAre(1, 2, 3));
    EXPECT_EQ(list_folder(served.trace).size(), 3U);
    const std::string moved = served / "moved";
    std::filesystem::rename(served.trace + "/snapshot-3", moved);
    EXPECT_THAT(batches_in(served.trace + "/snapshot-1"), ElementsAre(0, 1));
    EXPECT_THAT(batches_in(served.trace + "/snapshot-2"), ElementsAre(0, 1, 2));
    EXPECT_EQ(batches_in(moved).back(), 202);
    EXPECT_LE(size_on_disk(moved), 1U << 20);
    EXPECT_THAT(run_braid({"print", "--where", "sequence == 202000", moved}).output, HasSubstr("scenarios"));
    require_babeltrace_agrees(moved);
}

TEST(Control, AKilledFlightRecorderIsRecoveredAsASnapshot) {
    Served served;
    Process recorder(served.command({"--snapshot"}, served.server()));
    served.order(recorder, "tt");
    kill(recorder.id(), SIGKILL);
    served.order(recorder, "tq");
    recorder.wait();
    EXPECT_THAT(batches_in(served.trace), ElementsAre(0, 1, 2));
    EXPECT_EQ(run_braid({"recover", served.trace}).status, 0);
    EXPECT_THAT(batches_in(served.trace + "/snapshot-1"), ElementsAre(0, 1, 2));
}

TEST(Control, AttachesTwiceAndDetachesCleanly) {
    if (!can_attach()) GTEST_SKIP() << "needs ptrace permission";
    Served served;
    const Process application(served.server());
    served.order(application, "t");
    const std::string id = std::to_string(application.id());
    for (const std::int64_t batch : {1, 3}) {
        const Recording recording;
        Process recorder(recording.command({"--pid", id}, {}));
        Served::await(recorder, "Ctrl-C");
        EXPECT_THAT(Recording().record({"--pid", id}, {}).errors, HasSubstr("being recorded already"));
        served.order(application, "t");
        kill(recorder.id(), SIGINT);
        EXPECT_EQ(recorder.wait().status, 0);
        served.order(application, "t");

        EXPECT_THAT(batches_in(recording.trace), ElementsAre(batch));
        EXPECT_THAT(run_braid({"print", "-e", "span:batch", recording.trace}).output, HasSubstr("scenarios"));
        EXPECT_THAT(run({"cat", "/proc/" + id + "/maps"}).output, testing::Not(HasSubstr("braid-pool")));
        EXPECT_EQ(list_folder("/proc/" + id + "/task").size(), 1U);
    }
    const Process unlinked({"sleep", "30"});
    EXPECT_THAT(served.record({"--pid", std::to_string(unlinked.id())}, {}).errors,
                HasSubstr("not linked with braid"));
}

}  // namespace braid::test
