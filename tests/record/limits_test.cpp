#include <filesystem>

#include "record/served.hpp"
#include "support/compiler.hpp"

namespace braid::test {

using testing::AllOf;
using testing::HasSubstr;

Outcome record_capped(const Recording& recording, const Command& options, const Command& recorded) {
    return run_braid_capped(Command{"record", "-o", recording.trace} + options + Command{"--"} + recorded);
}

TEST(RecorderLimits, KindsPastTheLimitStayOffAndTheRestAreWhole) {
    // A span's description is 96 bytes and its name. `braid:wait` takes a place, and so does `braid:thread`
    // without
    // kernel events.
    const std::tuple<const char*, const char*, std::uint64_t> cases[] = {{"16500", "5", 16383},
                                                                         {"2500", "928", 2047}};
    for (const auto& [count, length, kept] : cases) {
        const Recording recording;
        const Outcome outcome =
            record_capped(recording, {"--block"}, {program("scenarios"), "kinds", count, length});
        EXPECT_THAT(outcome.errors, AllOf(HasSubstr("more than 16,384 kinds of event, or 2.00 MiB"),
                                          HasSubstr("some are missing")));
        EXPECT_THAT(run_braid({"report", recording.trace}).output, HasSubstr("some were left off"));
        EXPECT_THAT(info_number(recording.trace, "events"), testing::AnyOf(2 * kept, 2 * kept - 2));
    }
}

TEST(RecorderLimits, EventsNestSevenDeep) {
    const Recording recording;
    ASSERT_EQ(record_capped(recording, {}, {program("scenarios"), "nest"}).status, 0);
    EXPECT_EQ(info_number(recording.trace, "events"), 7U);
    EXPECT_EQ(info_number(recording.trace, "lost"), 1U);
}

TEST(RecorderLimits, AreRefusedBeforeAnEarlierRecordingIsReplaced) {
    const Recording recording;
    const Command ticks{program("scenarios"), "ticks", "0", "5"};
    recording.record({}, ticks);
    const std::string glob(33000, 'x');
    EXPECT_THAT(record_capped(recording, {"--force", "-e", glob}, ticks).errors,
                HasSubstr("exceed 32.0 KiB"));
    EXPECT_THAT(record_capped(recording, {"--force", "--buffer-size", "17G"}, ticks).errors,
                HasSubstr("at most 16.0 GiB"));
    EXPECT_EQ(count_ticks(recording.trace), 5U);

    EXPECT_THAT(run_braid_capped({"record", "-o", recording / std::string(960, 'x'), "true"}).errors,
                HasSubstr("longer than 960 bytes"));
    const Outcome alone =
        run(Command{"env", "BRAID_OUTPUT=" + recording / "alone", "BRAID_EVENTS=" + glob} + ticks);
    EXPECT_EQ(alone.status, 0);
    EXPECT_THAT(alone.errors, HasSubstr("BRAID_EVENTS exceed 32 KiB"));
}

TEST(RecorderLimits, GlobsThatDoNotFitChangeNothing) {
    Served served;
    Process recorder(served.command({"-e", "test:*", "-e", "\x1b[2J"}, served.server()));
    served.order(recorder, "t");
    EXPECT_THAT(run_braid_capped({"ctl", served.trace, "disable", "test:*", std::string(33000, 'x')}).errors,
                HasSubstr("nothing was changed"));
    EXPECT_THAT(served.control({"status"}).output, HasSubstr(" +test:* +\\x1b[2J\n"));
    served.order(recorder, "q");
    recorder.wait();
}

TEST(RecorderLimits, ABoardFileIsRefusedAtItsLine) {
    const TemporaryFolder folder;
    std::string text;
    for (int line = 1; line <= 100000; ++line) {
        text += "funnel f" + std::to_string(line) + " static to=sink\n";
    }
    write_file(folder / "board", text);
    EXPECT_THAT(run_braid_capped({"etm", "status", "--dry-run", folder / "board"}).errors,
                HasSubstr("board:257: f257: a board has at most 256 components"));
}

TEST(RecorderLimits, TooManyFieldsDoNotCompile) {
    std::string fields;
    std::string lttng_fields;
    for (int index = 0; index < 129; ++index) {
        if (index < 33) fields += ", (u8, f" + std::to_string(index) + ")";
        lttng_fields += " ctf_integer(int, f" + std::to_string(index) + ", 0)";
    }
    const TemporaryFolder folder;
    write_file(folder / "wide.h",
               "#include <lttng/tracepoint.h>\nTRACEPOINT_EVENT(a, wide, TP_ARGS(), TP_FIELDS(" +
                   lttng_fields +
                   "))\nTRACEPOINT_EVENT(a, large, TP_ARGS(), TP_FIELDS(ctf_array(char, f, \"\", 60001)))\n"
                   "#define TRACEPOINT_INCLUDE \"wide.h\"\n#include <lttng/tracepoint-event.h>\n");
    write_file(folder / "wide.c", "#include <braid/trace.h>\nBRAID_EVENT(a, b" + fields +
                                      ");\nBRAID_EVENT(a, c, (array(u8, 32768), f));\n"
                                      "#define TRACEPOINT_CREATE_PROBES\n#include \"wide.h\"\n");
    EXPECT_THAT(
        try_compile(folder.path(), "gcc -fsyntax-only -ftrack-macro-expansion=0 -c wide.c").errors,
        AllOf(HasSubstr("more than 32 fields"), HasSubstr("arrays exceed 32 KiB"),
              HasSubstr("a:wide has more than 128 fields"), HasSubstr("a:large exceed 60,000 bytes")));
}

TEST(RecorderMessages, CannotDriveTheTerminal) {
    const std::string name = "a\x1b[2J\xc2\x9b\a";
    const Recording recording;
    std::filesystem::create_symlink("/bin/sh", recording / name);
    const std::string folder = recording / (name + ".trace");
    const Outcome outcomes[] = {
        recording.record({}, {name}),
        run_braid({"record", "-o", folder, "--", recording / name, "-c", "true"}),
        run_braid({"recover", folder}), run_braid({"ctl", folder, "status"}),
        run({"env", "BRAID_OUTPUT=/proc/" + name, program("scenarios"), "ticks", "0", "1"})};
    for (const Outcome& outcome : outcomes) {
        EXPECT_THAT(outcome.errors, HasSubstr("[2J"));
        EXPECT_EQ(outcome.errors.find_first_of("\x1b\x9b\a"), std::string::npos) << outcome.errors;
    }
}

}  // namespace braid::test
