// What users of release 0.1 have must keep working.

#include "compatibility/release.hpp"
#include "ports/targets.hpp"
#include "support/compiler.hpp"

namespace braid::test {
namespace {

std::vector<std::string> printed_lines(const std::string& trace, bool is_whole = true) {
    const Outcome outcome = run_braid({"print", "--strict", "--format", "jsonl", trace});
    EXPECT_EQ(outcome.status, is_whole ? 0 : 1) << outcome.errors;
    std::vector<std::string> lines = split_lines(outcome.output);
    std::erase_if(
        lines, [](const std::string& line) { return line.find(R"("name":"braid:)") != std::string::npos; });
    return lines;
}

std::vector<std::string> expected_lines(const std::string& name) {
    return split_lines(read_file(released(name + ".jsonl")));
}

void expect_records(const std::string& executable, const std::string& name) {
    const Recording recording;
    ASSERT_EQ(recording.record({}, {executable}).status, 0);
    EXPECT_EQ(describe_events(recording.trace), describe_events(released(name))) << executable;
}

TEST(Release, ItsRecordingsReadAsTheyDid) {
    for (const char* name : {"x86_64", "ppc32", "kernel", "lttng"}) {
        EXPECT_EQ(printed_lines(released(name)), expected_lines(name)) << name;
    }
    // Of a value in an enumeration's range, babeltrace2 shows the label and JSON the number.
    for (const char* name : {"x86_64", "ppc32", "kernel"}) {
        require_babeltrace_agrees(released(name));
    }
    EXPECT_EQ(describe_events(released("ppc32")), describe_events(released("x86_64")));
}

TEST(Release, ItsUnfinishedRecordingIsReadAndRecovered) {
    if (std::endian::native != std::endian::little) GTEST_SKIP() << "its pool is little-endian";
    const Unpacked unpacked("x86_64");
    const std::string before = fingerprint(unpacked.trace);
    EXPECT_EQ(printed_lines(unpacked.trace), expected_lines("unfinished-x86_64"));
    EXPECT_EQ(fingerprint(unpacked.trace), before);
    EXPECT_THAT(run_braid({"recover", unpacked.trace}).errors, testing::HasSubstr("17 more events"));
    EXPECT_EQ(printed_lines(unpacked.trace), expected_lines("unfinished-x86_64"));
    require_babeltrace_agrees(unpacked.trace);
}

TEST(Release, ItsUnfinishedRecordingOfPpc32IsLeftToThatRecorder) {
    const Unpacked unpacked("ppc32");
    const std::string before = fingerprint(unpacked.trace);
    std::vector<std::string> in_files = expected_lines("unfinished-ppc32");
    in_files.resize(in_files.size() / 2);
    EXPECT_EQ(printed_lines(unpacked.trace, false), in_files);
    for (const char* command : {"print", "recover"}) {
        EXPECT_THAT(run_braid({command, unpacked.trace}).errors,
                    testing::HasSubstr("has another byte order"));
    }
    EXPECT_EQ(fingerprint(unpacked.trace), before);

    const Target target{"ppc32", "qemu-ppc"};
    if (!target.is_built()) return;
    EXPECT_EQ(run(target.command("bin/braid-record") + Command{"recover", unpacked.trace}).status, 0);
    EXPECT_EQ(printed_lines(unpacked.trace), expected_lines("unfinished-ppc32"));
}

TEST(Release, ItsProgramsRecordTheSameEvents) {
    expect_records(program("trace-c-0.1"), "x86_64");
    expect_records(program("trace-cpp-0.1"), "x86_64");
    expect_records(program("lttng-0.1"), "lttng");
}

#ifdef __x86_64__
TEST(Release, CodeCompiledWithItsHeadersMustBeRebuilt) {
    const TemporaryFolder folder;
    EXPECT_THAT(try_compile(folder.path(), "gcc " + released("trace-x86_64.o") + " -o app -lbraid").errors,
                testing::HasSubstr("braid_1_resolve"));
}
#endif

TEST(Release, ItsBaselineStillDescribesItsPrograms) {
    for (const std::string& source :
         {released("trace-x86_64.o"), released("x86_64"), program("trace-c-0.1")}) {
        const Outcome outcome = run_braid({"abi", "check", released("events.json"), source});
        EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
        EXPECT_THAT(outcome.output + outcome.errors, testing::HasSubstr("1 stable event checked"));
    }
    EXPECT_EQ(run_braid({"abi", "check", released("events.json"), program("scenarios")}).status, 1);
}

TEST(Release, ItsReadersPassTheirChecks) {
    for (const char* reader :
         {"timeline-c-0.1", "timeline-cpp-0.1", "binding-cpp-0.1", "coresight-cpp-0.1"}) {
        for (const char* name : {"x86_64", "ppc32"}) {
            const Outcome outcome = run({program(reader), released(name)});
            EXPECT_EQ(outcome.status, 0) << reader << " on " << name << ": " << outcome.errors;
        }
    }
}

}  // namespace
}  // namespace braid::test
