// A recording keeps the right names for its code and its threads.

#include <filesystem>
#include <set>

#include "base/read_whole.hpp"
#include "record/built.hpp"

namespace braid::test {

using testing::HasSubstr;

std::string program_calling(const std::string& first, const std::string& second) {
    return "static int count; void " + first + "(void) { count += 3; } void " + second +
           "(void) {} int main(void) { " + first + "(); }";
}

TEST(Names, ARebuiltBinaryLendsNone) {
    SKIP_WITHOUT_PERF_EVENTS();
    for (const std::string flags : {"-Wl,--build-id", "-Wl,--build-id=none"}) {
        const Built built;
        built.record({"--functions"},
                     {built.build(program_calling("guilty", "innocent"), flags + " -finstrument-functions")});
        std::filesystem::rename(built.trace + "/names", built / "names");
        EXPECT_EQ(built.span("guilty")["count"], 1) << flags;

        built.build("void padding(void) {}\n" + program_calling("innocent", "guilty"),
                    flags + " -finstrument-functions");
        const Outcome without_names = run_braid({"print", built.trace});
        EXPECT_THAT(without_names.output, testing::Not(testing::ContainsRegex("padding|innocent|guilty")));
        EXPECT_THAT(without_names.errors, HasSubstr("is not used"));

        std::filesystem::rename(built / "names", built.trace + "/names");
        EXPECT_EQ(built.span("guilty")["count"], 1) << flags;
        built.expect_whole(true);
    }
}

TEST(Names, OneThatIsReplacedWhileRecordingHasBothSets) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Built built;
    std::filesystem::rename(built.build(program_calling("later", "other"), "-finstrument-functions"),
                            built / "next");
    const std::string app = built.build(program_calling("earlier", "other"), "-finstrument-functions");
    const char* script =
        R"("$0"; "$2" ctl "$3" status; until [ -d "$3/names" ]; do sleep 0.01; done; mv "$1" "$0"; "$0")";
    built.record({"--functions"},
                 {"sh", "-c", script, app, built / "next", build_path("bin/braid"), built.trace});
    EXPECT_EQ(built.span("earlier")["count"], 1);
    EXPECT_EQ(built.span("later")["count"], 1);
}

TEST(Names, TheKernelsFunctionsHaveThem) {
    SKIP_WITHOUT_TRACEPOINT("sched/sched_switch");
    const std::string symbols = read_whole("/proc/kallsyms");
    if (geteuid() != 0 || symbols.find("\n0000", symbols.size() / 2) != std::string::npos)
        GTEST_SKIP() << "needs the kernel's addresses";
    const Built built;
    built.record({"--sample", "999"}, {"dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=8000"});
    const std::string hottest = built.report()["profiles"][0]["functions"][0]["name"];
    EXPECT_THAT(read_whole(built.trace + "/names/kallsyms").find(" " + hottest + "\n"),
                testing::Ne(std::string::npos))
        << hottest;
    EXPECT_THAT(run({"perf", "report", "--stdio", "-i", built.trace + "/perf.data"}).output,
                HasSubstr(hottest));
}

TEST(Names, ASnapshotKeepsThoseOfItsProcessesAmongMany) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Built built;
    const std::string app =
        built.build("void early(void) {} int main(void) { early(); }", "-finstrument-functions");
    const char* script =
        R"("$0"; i=0; while [ $i -lt 1500 ]; do /bin/true; i=$((i + 1)); done; "$1" ctl "$2" snapshot)";
    built.record({"--functions", "--snapshot", "--max-size", "1M", "-e", "function"},
                 {"sh", "-c", script, app, build_path("bin/braid"), built.trace});
    EXPECT_FALSE(std::filesystem::exists(built.trace + "/snapshot-1/perf.data.0"));
    EXPECT_THAT(run_braid({"print", "-e", "function:begin", built.trace}).output,
                testing::ContainsRegex(" app .*early"));
}

TEST(Names, WithoutARecorderThreadsAreRenamedAndToldApart) {
    const Command contained{"unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"};
    if (!can_run(contained)) GTEST_SKIP() << "needs a PID namespace";
    const Built built;
    const std::string app = built.build(R"(#include <braid/trace.h>
        #include <fcntl.h>
        #include <pthread.h>
        #include <unistd.h>
        int main(int count, char** arguments) {
            BRAID_SCOPE("work");
            pthread_setname_np(pthread_self(), arguments[count - 1]);
            close(creat(arguments[1], 0600));
            do usleep(5000); while (access(arguments[2], F_OK) != 0);
            BRAID_MARK("done");
        })");
    const Command recorded =
        Command{"env", "-C", built.path(), "BRAID_OUTPUT=trace"} + contained + Command{app};
    Process first(recorded + Command{"a", "b", "one"});
    run(recorded + Command{"b", "a", "two"});
    first.wait();
    EXPECT_EQ(built.span("work")["count"], 2);
    EXPECT_THAT(run_braid({"print", "-e", "mark:*", built.trace}).output,
                testing::AllOf(HasSubstr(" one "), HasSubstr(" two ")));
}

TEST(Names, AMarkKeepsErrnoAndPositions) {
    const Built built;
    built.record({}, {built.build(R"c(#include <braid/trace.h>
        #include <errno.h>
        #pragma GCC diagnostic ignored "-Wpedantic"
        int main(void) {
            const char unended[3] = {'a', 'b', 'c'};
            errno = ENOENT;
            BRAID_MARK("open %s: %m (%d)", "file", 7);
            BRAID_MARK("%3$s %1$.1f %2$lld %3$.2s", 2.5, 1LL << 40, "text");
            BRAID_MARK("%1$.*2$s|%3$*2$d|%m", unended, 3, 5);
        })c")});
    EXPECT_THAT(run_braid({"print", built.trace}).output,
                testing::AllOf(HasSubstr("open file: No such file or directory (7)"),
                               HasSubstr("text 2.5 1099511627776 te"), HasSubstr("abc|  5|No such file")));
    require_babeltrace_agrees(built.trace);
}

}  // namespace braid::test
