#include <filesystem>

#include "uprobes/probed.hpp"

namespace braid::test {

class ProbeRefusals : public testing::Test, public Recording {
protected:
    /// The message. The command would print `caught`.
    std::string refusal(const std::string& probe, const std::string& probed,
                        const Command& prefix = {}) const {
        const Outcome outcome = run(prefix + command({"--probe", probe}, {probed, "jumps"}));
        EXPECT_NE(outcome.status, 0) << probe;
        EXPECT_EQ(outcome.output, "") << probe;
        EXPECT_FALSE(std::filesystem::exists(trace)) << probe;
        return outcome.errors;
    }
};

TEST_F(ProbeRefusals, WhatMatchesNothingOrIsMalformedIsExplained) {
    const std::string probed = build_probed(*this);
    for (const auto& [probe, message] :
         {std::pair{"no_such_*", "or its libraries matches; 'nm -C "},
          {"usdt:shop:bought", "matches; 'braid list "},
          {"usdt:shop:stock(i32 a, i32 b, i32 c)", "shop:stock has 2 arguments"},
          {"usdt:shop", "write '[BINARY:]GLOB"},
          {"libnothing:mark", "no program or library named libnothing; give its path"},
          {"/etc/passwd:mark", "/etc/passwd is not a program or a library"},
          {"mark(int value)", "'int' is no type; use u8"},
          {"mark(int)", "or drop the parameters: 'mark'"},
          {"libc:memcpy", "IFUNC); probe one of its callers"},
          {"mark(i32)", "must be a type and a name"},
          {"mark(i32 a, i32 a)", "two arguments are named 'a'"},
          {"mark(i32 a", "a bracket has no partner"},
          {"libc:*", "use a narrower glob"},
          {"libc:memchr", "IFUNC); probe one of its callers"}}) {
        EXPECT_THAT(refusal(probe, probed), HasSubstr(message));
    }
}

TEST_F(ProbeRefusals, AStrippedBinaryIsNamedWithTheRemedy) {
    EXPECT_THAT(
        refusal("catcher", build_probed(*this, "g++ -s")),
        HasSubstr("probed is stripped of the names that it does not export; install its debug symbols"));
}

TEST_F(ProbeRefusals, AScriptOrAWrapperNeedsTheBinaryNamed) {
    write_file(*this / "script", "#!/bin/sh\necho ran\n");
    std::filesystem::permissions(*this / "script", std::filesystem::perms::owner_all);
    for (const std::string& launcher : {std::string("env"), *this / "script"}) {
        EXPECT_THAT(refusal("catcher", launcher), HasSubstr("'catcher': write --probe 'BINARY:catcher'"));
    }
}

TEST_F(ProbeRefusals, MissingPermissionIsNamedWithTheRemedy) {
    std::filesystem::permissions(path(), std::filesystem::perms::all);
    ASSERT_EQ(run({"install", build_path("bin/braid"), path()}).status, 0);
    const Command as_nobody =
        geteuid() == 0 ? Command{"setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups"}
                       : Command{};
    const Outcome outcome = run(as_nobody + Command{*this / "braid", "record", "-o", trace, "--probe",
                                                    "catcher", "--", build_probed(*this), "jumps"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.output, "");
    EXPECT_THAT(outcome.errors,
                testing::AllOf(HasSubstr("permission is missing"), HasSubstr("run braid with sudo")));
}

TEST_F(ProbeRefusals, OtherProcessorsAreRefused) {
    if (!has_program("arm-linux-gnueabihf-gcc")) GTEST_SKIP() << "arm-linux-gnueabihf-gcc is not installed";
    write_file(*this / "arm.c", "int main(void) { return 0; }");
    compile(path(), "arm-linux-gnueabihf-gcc -o arm arm.c");
    EXPECT_THAT(refusal(*this / "arm:main", "true"), HasSubstr("is not for x86-64 or AArch64"));
}

TEST_F(ProbeRefusals, TheSmallRecorderPointsToBraid) {
    const Outcome outcome =
        run({build_path("bin/braid-record"), "-o", trace, "--probe", "main", "--", "echo", "ran"});
    EXPECT_EQ(outcome.output, "");
    EXPECT_THAT(outcome.errors, HasSubstr("use 'braid record'"));
}

}  // namespace braid::test
