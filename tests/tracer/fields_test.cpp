#include <gmock/gmock.h>

#include "support/every_field.hpp"
#include "support/recording.hpp"

namespace braid::test {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

TEST(Fields, EveryTypeReadsBackInBothLanguagesAndWithBothClocks) {
    for (const auto& [name, clock] :
         {std::pair{"every-field-c", "auto"}, {"every-field-cpp", "clock_gettime"}}) {
        const Recording recording;
        EXPECT_EQ(recording.record({"--clock", clock}, {program(name)}).output, "5 evaluated\n");
        EXPECT_EQ(describe_events(recording.trace), every_field_events());
        require_babeltrace_agrees(recording.trace);
    }
}

TEST(Fields, StandardTypesAndTemplates) {
    const Recording recording;
    ASSERT_EQ(recording.record({}, {program("every-field-cpp"), "more"}).status, 0);
    const std::string begin = R"(span:template:begin {"temporary":"xxxxxxxxxxxxxxxxxxxx"})";
    EXPECT_THAT(
        describe_events(recording.trace),
        ElementsAre(
            R"(test:standard_types {"owned":"owned","view":"view","items":[-1,2],"mode":"busy","nothing":0})",
            begin, R"(counter:either {"value":1})", "span:template:end {}", begin,
            R"(counter:either {"value":1.5})", "span:template:end {}",
            R"(mark:from a lambda {"message":"from a lambda"})"));
}

TEST(Fields, ArgumentsAreEvaluatedOnlyWhileOn) {
    EXPECT_EQ(run({program("every-field-c")}).output, "0 evaluated\n");
    const Recording recording;
    EXPECT_EQ(recording.record({"-e", "test:other?", "-e", "span:req*"}, {program("every-field-c")}).output,
              "1 evaluated\n");
    EXPECT_EQ(info_number(recording.trace, "events"), 3U);
}

TEST(Fields, NullAndOversizedValuesAreMarked) {
    const Recording recording;
    ASSERT_EQ(recording.record({"--buffer-size", "256K"}, {program("scenarios"), "awkward"}).status, 0);
    const std::vector<std::string> events = describe_events(recording.trace);
    ASSERT_EQ(events.size(), 4U);
    EXPECT_EQ(events[0], R"json(test:text {"value":"(null)","after":1})json");
    EXPECT_THAT(events[1], EndsWith(R"(xxx...[truncated]","after":2})"));
    EXPECT_EQ(events[2], R"(test:data {"value":[],"value_length":3})");
    EXPECT_THAT(events[3], EndsWith(R"(120,120],"value_length":4})"));

    require_babeltrace_agrees(recording.trace);

    const std::vector<Printed> marks = print_events(recording.trace, "braid:truncated");
    ASSERT_EQ(marks.size(), 3U);
    EXPECT_EQ(marks[1].fields, R"({"length":5,"kept":0})");
    EXPECT_EQ(marks[2].fields, R"({"length":1048576,"kept":64992})");
}

TEST(Fields, NamesThatClashInTheMetadataAreNumbered) {
    const Recording recording;
    recording.record({}, {program("scenarios"), "clash"});
    EXPECT_THAT(describe_events(recording.trace),
                testing::ElementsAre(R"(test:clash {"data":[97],"_data_length_2":2,"_data_length_2_2":3})"));
    EXPECT_EQ(run({"babeltrace2", "-o", "dummy", recording.trace}).status, 0);
}

TEST(Fields, ListReadsAStrippedBinary) {
    const TemporaryFolder folder;
    ASSERT_EQ(run({"strip", "-o", folder / "stripped", program("every-field-cpp")}).status, 0);
    const std::string listed = run_braid({"list", folder / "stripped"}).output;
    for (const char* part :
         {"raw: bytes, fixed: array(u16, 4), open: sequence(f64), colour: enum(i8, red, green, blue)\n",
          "id: u32, offset: long  [stable]\n", "span:template ", "counter:stock ", "mark:retry %d of %s ",
          "arg1: i32, arg2: str\n", "test:empty\n"}) {
        EXPECT_THAT(listed, HasSubstr(part));
    }
    const Outcome refused = run_braid({"list", source_path("LICENSE")});
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.errors, HasSubstr("ELF"));
}

}  // namespace braid::test
