#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

using testing::HasSubstr;

Outcome check_layers(const std::string& file, const std::string& content) {
    const TemporaryFolder folder;
    write_file(folder / "formats/ctf/trace.hpp", "namespace braid::ctf {}\n");
    write_file(folder / "formats/recording/open.hpp", "namespace braid::recording {}\n");
    write_file(folder / file, content);
    return run({source_path("tools/check-layers"), folder.path()});
}

TEST(CheckLayers, AcceptsWhatPointsDown) {
    const Outcome outcome = check_layers("tracer/a.cpp", R"(#include <sys/stat.h>
#include "base/error.hpp"
#include "tracer/a.hpp"
namespace braid::recording { class Pool; }  // not namespace braid::cli {
)");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.errors, "");
}

TEST(CheckLayers, NamesWhatPointsUp) {
    const std::array<std::string, 3> cases[] = {
        {"base/a.hpp", "\n#include \"text/buffer.hpp\"\n", "src/base/a.hpp:2: includes text/buffer.hpp"},
        {"timeline/deep/a.c", "#  include <formats/source.hpp>", "formats/ is above timeline/"},
        {"timeline/a.cpp", "#include \"../cli/a.hpp\"\n", "without .."},
        {"timeline/a.hpp", "namespace braid::execution {\nclass Trace;\n}\n",
         "opens the namespace execution"},
        {"timeline/a.hpp", "namespace braid { namespace query { class Traces; } }\n", "the namespace query"},
        {"timeline/a.hpp", "namespace braid::ctf {\nclass Trace;\n}\n", "formats/ is above timeline/"},
        {"other/a.hpp", "", "src/other: is in no layer"},
        {"a.hpp", "", "src/a.hpp: is in no layer"}};
    for (const auto& [file, content, expected] : cases) {
        const Outcome outcome = check_layers(file, content);
        EXPECT_EQ(outcome.status, 1) << content;
        EXPECT_THAT(outcome.errors, HasSubstr(expected));
    }
}

TEST(CheckSkips, NamesEachSkipThatIsNotExpected) {
    const TemporaryFolder folder;
    write_file(folder / "CTestTestfile.cmake", R"(
add_test(Runs.Well true)
add_test(Needs.Corpus printf "a.cpp:1: Skipped\\nthere is no corpus\\n")
add_test(Needs.Root printf "a.cpp:2: Skipped\\nneeds root\\n")
add_test(Script sh -c "exit 77")
set_tests_properties(Needs.Corpus Needs.Root PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
set_tests_properties(Script PROPERTIES SKIP_RETURN_CODE 77)
)");
    ASSERT_EQ(run({"ctest", "--test-dir", folder.path(), "--output-junit", folder / "report"}).status, 0);
    write_file(folder / "list", "# A comment\n\nalways Needs.* no corpus\nuser * needs root\nuser Script");
    Command check = {source_path("tools/check-skips"), folder / "list", folder / "report"};

    const Outcome outcome = run(check);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(
        split_lines(outcome.errors),
        testing::UnorderedElementsAre("unexpected skip: Needs.Root: needs root",
                                      "unexpected skip: Script: no reason given", HasSubstr("add a line")));
    check.emplace_back("user");
    EXPECT_EQ(run(check).status, 0);
    write_file(folder / "report", "");
    EXPECT_EQ(run(check).status, 1);
}

}  // namespace
}  // namespace braid::test
