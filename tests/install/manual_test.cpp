#include "install/workplace.hpp"

namespace braid::test {
namespace {

using ManualPages = Workplace;

TEST_F(ManualPages, RenderWithoutWarningsAndHaveEveryOptionOfTheHelp) {
    const auto commands =
        split_lines(shell(R"("$BUILD"/bin/braid --help | sed -nE '/^Commands/,/^$/s/^  ([a-z]+) .*/\1/p')"));
    ASSERT_THAT(commands, testing::IsSupersetOf({"record", "print", "doctor"}));
    const auto render = [&](const std::string& page) {
        const Outcome outcome = run({"groff", "-man", "-ww", "-Tascii", "-P-cbou"},
                                    shell("zcat \"$BUILD\"/manual/" + page + ".1.gz"));
        EXPECT_EQ(outcome.errors, "") << page;
        return outcome.output;
    };
    const std::string overview = render("braid");
    for (const std::string& command : commands) {
        EXPECT_THAT(overview, testing::HasSubstr("braid-" + command + "(1)"));
        const std::string page = render("braid-" + command);
        const std::string help = "\"$BUILD\"/bin/braid " + command + " --help";
        for (const std::string& option : split_lines(shell(help + " | grep -oE -- '--[a-z][a-z-]+'"))) {
            EXPECT_THAT(page, testing::HasSubstr(option)) << command;
        }
    }
    EXPECT_THAT(render("braid-abi"), testing::HasSubstr("braid abi check [OPTION]... OLD NEW"));
}

TEST(Help, IsAlsoACommandAndAnUnknownOneIsNamed) {
    EXPECT_EQ(run_braid({"help"}).output, run_braid({"--help"}).output);
    EXPECT_THAT(run_braid({"help", "abi", "check"}).output, testing::HasSubstr("--all"));
    const Outcome outcome = run_braid({"pritn", "x"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.errors, testing::HasSubstr("there is no command 'pritn'"));
}

TEST(Completion, OffersCommandsOptionsAndChoices) {
    // The words as bash splits them, with _ for an empty last one. An empty answer leaves bash to offer
    // files.
    const std::pair<const char*, const char*> cases[] = {
        {"braid re", "record report recover"},
        {"braid --v", "--version"},
        {"braid abi _", "dump check"},
        {"braid abi check --al", "--all"},
        {"braid print _", ""},
        {"braid print trace --form", "--format"},
        {"braid print --format _", "text jsonl csv"},
        {"braid print --format =", "text jsonl csv"},
        {"braid print --format = j", "jsonl"},
        {"braid print --format csv _", ""},
        {"braid print -e shop : order --format c", "csv"},
        {"braid export trace --to perf", "perfetto"},
        {"braid ctl _", ""},
        {"braid ctl trace s", "snapshot status"},
        {"braid record -o _", ""},
        {"braid record -- ./app --", ""},
        {"braid-record re", "recover"},
        {"braid-record --buffer", "--buffer-size"},
        {"/usr/bin/braid-record ctl trace en", "enable"},
    };
    for (const auto& [line, expected] : cases) {
        const Outcome outcome =
            run({"bash", "-c", R"(source "$0"; COMP_WORDS=($1); COMP_WORDS=("${COMP_WORDS[@]#_}")
            COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _braid "$COMP_WORDS"; printf %s "${COMPREPLY[*]}")",
                 build_path("manual/braid"), line});
        EXPECT_EQ(outcome.output + outcome.errors, expected) << line;
    }
}

}  // namespace
}  // namespace braid::test
