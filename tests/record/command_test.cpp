#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "base/read_whole.hpp"
#include "record/served.hpp"

namespace braid::test {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Command, GetsItsArgumentsAndInputAndGivesItsStatus) {
    const Recording recording;
    const Outcome outcome = run(recording.command({}, {"sh", "-c", R"(cat; printf '<%s>' "$@"; exit 3)", "sh",
                                                       "[a,b]", "--", "-o", ""}),
                                "input ");
    EXPECT_EQ(outcome.output, "input <[a,b]><--><-o><>");
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(split_lines(outcome.errors).back(),
                testing::MatchesRegex("braid: recorded 0 events in .*; none lost"));
}

TEST(Command, InheritsSignalSettingsUntouched) {
    const Recording recording;
    const Command show{"grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"};
    const Command parent{"env", "--ignore-signal=HUP,PIPE,CHLD", "--block-signal=USR1"};
    EXPECT_EQ(run(parent + recording.command({}, show)).output, run(parent + show).output);
}

TEST(Command, SignalsArePassedOn) {
    Served served;
    Process recorder(served.command({}, served.server()));
    served.order(recorder, "t");
    kill(recorder.id(), SIGTERM);
    EXPECT_EQ(recorder.wait().status, 128 + SIGTERM);
    EXPECT_EQ(count_ticks(served.trace), 1001U);
}

TEST(Command, TheSmallRecorderTakesTheSameOptions) {
    const Recording recording;
    run({build_path("bin/braid-record"), "-o", recording.trace, "-e", "test:*", program("scenarios"), "ticks",
         "0", "7"});
    EXPECT_EQ(count_ticks(recording.trace), 7U);
}

TEST(Command, AnEarlierRecordingIsReplacedOnlyWhenAsked) {
    const Recording recording;
    const Command ticks{program("scenarios"), "ticks", "0"};
    recording.record({}, ticks + Command{"5"});
    const Outcome refused = recording.record({}, ticks + Command{"6"});
    EXPECT_EQ(refused.status, 1);
    EXPECT_EQ(refused.output, "");
    EXPECT_THAT(refused.errors, HasSubstr("--force"));
    recording.record({"--force"}, {"no-such-command"});
    EXPECT_EQ(count_ticks(recording.trace), 5U);
    recording.record({"--force"}, ticks + Command{"7"});
    EXPECT_EQ(count_ticks(recording.trace), 7U);

    for (const std::string name :
         {"notes.txt", "events/party.txt", "events/0/notes", "pool", "pool.c", "snapshot-1.png"}) {
        write_file(recording.trace + "/" + name, "mine");
        EXPECT_EQ(recording.record({"--force"}, {"true"}).status, 1) << name;
        EXPECT_TRUE(std::filesystem::remove(recording.trace + "/" + name));
    }
    EXPECT_EQ(count_ticks(recording.trace), 7U);
}

TEST(Command, EachMistakeGetsOneMessageAndLeavesNothing) {
    struct Mistake {
        Command options;
        Command command;
        int status;
        std::string message;
    };
    const Mistake mistakes[] = {
        {{}, {"no-such-command"}, 127, "cannot run 'no-such-command': no such command in PATH"},
        {{}, {source_path("LICENSE")}, 126, "Permission denied"},
        {{}, {}, 2, "give a command"},
        {{"--buffer-size", "64"}, {"true"}, 2, "must be at least 256"},
        {{"--clock", "Sundial"}, {"true"}, 2, "'sundial' is not a clock"},
        {{"--frobnicate"}, {"true"}, 2, "there is no option --frobnicate"},
        {{"-e", "one", "two"}, {"true"}, 2, "quote the glob"},
        {{"--buffer-size", "lots"}, {"true"}, 2, "--buffer-size: 'lots' is not a size"},
        {{"--duration", "5"}, {"true"}, 2, "--duration: '5' is not a duration"},
        {{"--max-size", "1K"}, {"true"}, 2, "at least 1.00 MiB"},
        {{"--clock", "sundial"}, {"true"}, 2, "'sundial' is not a clock"},
        {{"--clock", "timer,device=/dev/zero,width=99"}, {"true"}, 2, "width must be a number from 8 to 64"},
        {{"--clock", "timer,device=/no/such,frequency=1MHz"},
         {"true"},
         1,
         "cannot use /no/such as the clock"},
        {{"--loglevel", "loud"}, {"true"}, 2, "'loud' is none of"},
        {{"--pid", "2147483647"}, {}, 1, "there is no process"},
    };
    for (const Mistake& mistake : mistakes) {
        const Recording recording;
        const Outcome outcome = recording.record(mistake.options, mistake.command);
        EXPECT_EQ(outcome.status, mistake.status) << mistake.message;
        EXPECT_THAT(split_lines(outcome.errors), ElementsAre(HasSubstr(mistake.message)));
        EXPECT_FALSE(std::filesystem::exists(recording.trace)) << mistake.message;
    }
    const Outcome unwritable = run_braid({"record", "-o", "/proc/trace", "--", "echo", "ran"});
    EXPECT_EQ(unwritable.output, "");
    EXPECT_THAT(split_lines(unwritable.errors), ElementsAre(HasSubstr("cannot create /proc/trace")));
}

TEST(Command, EverythingIsPrivateToItsUser) {
    Served served;
    Process recorder(Command{"sh", "-c", "umask 0; exec \"$@\"", "sh"} + served.command({}, served.server()));
    served.order(recorder, "t");
    served.control({"status"});
    const std::string pool = std::filesystem::read_symlink(served.trace + "/pool");
    const Outcome open_to_others = run({"find", served.trace, pool, pool + ".ledger", pool + ".control", "!",
                                        "-type", "l", "-perm", "/077"});
    EXPECT_EQ(open_to_others.output + open_to_others.errors, "");
    served.order(recorder, "q");
    recorder.wait();
    EXPECT_FALSE(std::filesystem::exists(pool) || std::filesystem::exists(pool + ".control"));
}

TEST(Command, TheMetadataNamesThePidNamespace) {
    struct stat status{};
    ASSERT_EQ(stat("/proc/self/ns/pid", &status), 0);
    const Recording recording;
    ASSERT_EQ(recording.record({}, {"true"}).status, 0);
    EXPECT_THAT(read_whole(recording.trace + "/events/0/metadata"),
                testing::HasSubstr("\n    pid_namespace = " + std::to_string(status.st_ino) + ";\n"));
}

}  // namespace braid::test
