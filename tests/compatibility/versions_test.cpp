// This version meets a later one, which is the same tracer with every version number raised.

#include <csignal>
#include <filesystem>

#include "compatibility/release.hpp"
#include "record/served.hpp"

namespace braid::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr const char* later_layout = "is of another version of braid (layout 3, and this one knows 2)";

Command recording_itself(const std::string& trace) {
    return {"env", "BRAID_OUTPUT=" + trace};
}

TEST(Versions, AStaticTracerBesideTheSharedOneRecordsOrSaysWhyNot) {
    for (const bool has_recorder : {true, false}) {
        for (const bool is_later : {false, true}) {
            const Recording recording;
            const Command both{program("scenarios"), "both",
                               program(is_later ? "later-plugin.so" : "plugin-static.so"),
                               program("plugin-shared.so")};
            const Outcome outcome =
                has_recorder ? recording.record({}, both) : run(recording_itself(recording.trace) + both);
            ASSERT_EQ(outcome.status, 0) << outcome.errors;
            EXPECT_THAT(split_lines(outcome.errors),
                        Contains(HasSubstr("another version of braid")).Times(is_later ? 1 : 0));
            EXPECT_EQ(count_ticks(recording.trace), is_later ? 11000U : 21000U);
            EXPECT_FALSE(std::filesystem::exists(recording.trace + "/pool"));
        }
    }
}

TEST(Versions, TheLoaderRefusesALibraryThatDoesNotServeAProgramsHeaders) {
    const Command ticks{"ticks", "0", "5"};
    const Outcome later =
        run(Command{"env", "LD_LIBRARY_PATH=" + build_path("lib"), program("later-scenarios")} + ticks);
    EXPECT_THAT(later.errors, HasSubstr("version `BRAID_3' not found"));
    const Outcome earlier =
        run(Command{"env", "LD_LIBRARY_PATH=" + program("later"), program("scenarios")} + ticks);
    EXPECT_THAT(earlier.errors, HasSubstr("version `BRAID_2' not found"));
    EXPECT_EQ(later.output + earlier.output, "");
}

TEST(Versions, ALaterProgramRunsUnrecordedAndIsNotListed) {
    const Recording recording;
    const Outcome outcome = recording.record({}, {program("later-scenarios"), "ticks", "0", "5"});
    EXPECT_EQ(outcome.output, "emitted 5\n");
    EXPECT_THAT(outcome.errors, HasSubstr("the recorder is another version of braid"));
    EXPECT_EQ(count_ticks(recording.trace), 0U);

    const Outcome listed = run_braid({"list", program("later-scenarios")});
    EXPECT_EQ(listed.status, 1);
    EXPECT_THAT(listed.errors, HasSubstr("newer braid"));
}

TEST(Versions, ALaterProcessIsNotAttachedTo) {
    Served served;
    const Process application({program("later-scenarios"), "serve", served.commands});
    served.order(application, "t");
    const Outcome outcome = served.record({"--pid", std::to_string(application.id())}, {});
    if (outcome.errors.find("ptrace_scope") != std::string::npos) GTEST_SKIP() << "needs ptrace permission";
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr(later_layout));
    EXPECT_FALSE(std::filesystem::exists(served.trace));
    served.order(application, "t");
    EXPECT_EQ(application.errors_so_far(), "");
}

TEST(Versions, ControlReachesTheTracerThatItKnowsBesideOneThatItDoesNot) {
    Served served;
    Process recorder(served.command(
        {"-e", "none"}, Command{"env", "LD_PRELOAD=" + program("later-plugin.so")} + served.server()));
    served.order(recorder, "t");
    EXPECT_EQ(served.control({"enable", "test:*"}).errors, "");
    served.order(recorder, "tq");
    EXPECT_THAT(recorder.wait().errors, HasSubstr("another version of braid"));
    EXPECT_EQ(print_events(served.trace, "test:tick").size(), 1000U);
}

void expect_left_alone(const std::string& trace) {
    const std::string before = fingerprint(trace);
    const Outcome recovered = run_braid({"recover", trace});
    EXPECT_EQ(recovered.status, 1);
    EXPECT_THAT(recovered.errors, HasSubstr(later_layout));
    EXPECT_THAT(run_braid({"print", trace}).errors, HasSubstr(later_layout));
    EXPECT_THAT(run_braid({"ctl", trace, "status"}).errors, HasSubstr(later_layout));
    EXPECT_THAT(run_braid({"record", "-o", trace, "true"}).errors, HasSubstr("holds an earlier recording"));
    const Outcome joined = run(recording_itself(trace) + Command{program("scenarios"), "ticks", "9", "5"});
    EXPECT_EQ(joined.output, "emitted 5\n");
    EXPECT_THAT(joined.errors, HasSubstr("another version of braid"));
    EXPECT_EQ(fingerprint(trace), before);
}

TEST(Versions, ALaterUnfinishedRecordingIsLeftForItsOwnVersion) {
    const Recording recording;
    const Command later = recording_itself(recording.trace) + Command{program("later-scenarios")};
    ASSERT_EQ(run(later + Command{"die", "50"}).status, 128 + SIGKILL);
    expect_left_alone(recording.trace);
    run(later + Command{"ticks", "9", "5"});
    EXPECT_EQ(count_ticks(recording.trace), 55U);
}

TEST(Versions, EitherThePoolOrTheLedgerTells) {
    for (const char* name : {"/pool", "/pool.ledger"}) {
        const Unpacked unpacked("x86_64");
        write_file(unpacked.trace + name, read_file(unpacked.trace + name).replace(4, 1, "\3"));
        expect_left_alone(unpacked.trace);
    }
}

TEST(Versions, StreamsOfALaterFormatAreNeitherReadNorRepaired) {
    const Recording recording;
    std::filesystem::copy(released("x86_64"), recording.trace, std::filesystem::copy_options::recursive);
    std::filesystem::create_symlink("/dev/shm/braid-pool-that-is-gone", recording.trace + "/pool");
    std::string metadata = read_file(recording.trace + "/events/0/metadata");
    write_file(recording.trace + "/events/0/metadata",
               metadata.replace(metadata.find("format = 1"), 10, "format = 3"));
    write_file(recording.trace + "/events/0/stream-0", "packets of another kind");
    const std::string before = fingerprint(recording.trace);
    EXPECT_THAT(run_braid({"recover", recording.trace}).errors, HasSubstr("another version of braid"));
    EXPECT_THAT(run_braid({"print", recording.trace}).errors, HasSubstr("format 3"));
    EXPECT_EQ(fingerprint(recording.trace), before);
}

}  // namespace
}  // namespace braid::test
