#include <filesystem>

#include "base/read_whole.hpp"
#include "record/served.hpp"
#include "support/machine.hpp"

namespace braid::test {

using testing::HasSubstr;

/// Copies the programs to where the user `nobody` can run them.
class Privilege : public testing::Test, public Recording {
protected:
    void SetUp() override {
        if (geteuid() != 0) GTEST_SKIP() << "needs root";
        SKIP_WITHOUT_TRACEPOINT("sched/sched_process_exec");
        std::filesystem::permissions(path(), std::filesystem::perms::all);
        ASSERT_EQ(run({"install", program("scenarios-alone"), build_path("bin/braid-record"), path()}).status,
                  0);
    }

    Command recorder_{*this / "braid-record", "-o", trace, "-k", "sched:sched_process_exec", "--"};
    /// The variables that sudo sets.
    Command as_sudo_{"env", "SUDO_UID=65534", "SUDO_GID=65534", "SUDO_USER=nobody"};
};

TEST_F(Privilege, UnderSudoTheUserRunsTheCommandAndOwnsTheRecording) {
    const Outcome outcome =
        run(as_sudo_ + recorder_ +
            Command{"sh", "-c", R"(stat -c %u /proc/$PPID/task; id -u; id -G; echo "$USER"; "$0" ticks 0 5)",
                    *this / "scenarios-alone"});
    EXPECT_EQ(outcome.output, "65534\n65534\n65534\nnobody\nemitted 5\n") << outcome.errors;
    EXPECT_EQ(count_ticks(trace), 5U);
    EXPECT_EQ(print_events(trace, "sched:sched_process_exec").size(), 5U);
    EXPECT_EQ(run({"find", trace, "!", "-user", "65534"}).output, "");
}

TEST_F(Privilege, SamplesFitInTheAllowanceOfLockedMemory) {
    // The allowance is the user's, so this must be one that no other test has.
    const Command limited{"prlimit",    "--memlock=0", "setpriv",        "--reuid", "64123",
                          "--inh-caps", "+perfmon",    "--ambient-caps", "+perfmon"};
    const Outcome outcome =
        run(limited + Command{*this / "braid-record", "-o", trace, "--sample", "999", "--", "sh", "-c",
                              "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"});
    EXPECT_GT(info_number(trace, "events"), 0U) << outcome.errors;
}

TEST_F(Privilege, UnderSudoNothingIsWrittenWhereTheUserMayNot) {
    std::filesystem::permissions(path(),
                                 std::filesystem::perms::others_write | std::filesystem::perms::group_write,
                                 std::filesystem::perm_options::remove);
    EXPECT_THAT(run(as_sudo_ + recorder_ + Command{"true"}).errors, HasSubstr("Permission denied"));
    EXPECT_FALSE(std::filesystem::exists(trace));
}

TEST_F(Privilege, WithoutRootTheFixIsNamedAndTheRestIsRecorded) {
    const Outcome outcome = run(Command{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"} +
                                recorder_ + Command{*this / "scenarios-alone", "ticks", "0", "5"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.errors, testing::ContainsRegex("warning: not recording .*sudo"));
    EXPECT_EQ(count_ticks(trace), 5U);
}

TEST_F(Privilege, WithoutRootAProgramsOwnCodeIsSampled) {
    if (std::stoi(read_whole("/proc/sys/kernel/perf_event_paranoid")) > 2)
        GTEST_SKIP() << "only root may use perf events here";
    const Outcome outcome = run({"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                                 *this / "braid-record", "-o", trace, "--sample", "1000", "--", "sh", "-c",
                                 "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"});
    EXPECT_THAT(outcome.errors, testing::Not(HasSubstr("not sampling")));
    EXPECT_GT(info_number(trace, "events"), 0U);
}

}  // namespace braid::test
