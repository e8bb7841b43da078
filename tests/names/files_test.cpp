// The places that a binary's names come from, and what a recording keeps of them.

#include "base/files.hpp"
#include "names/sampled.hpp"

namespace braid::test {

TEST(NameSources, ADebugLinkNeedsTheRightChecksum) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string app = sampled.build(grinding, "-O1 -g -Wl,--build-id=none");
    sampled.shell(
        "mkdir .debug; objcopy --only-keep-debug app .debug/app.debug; strip app;"
        "objcopy --add-gnu-debuglink=.debug/app.debug app");
    sampled.sample({app});
    sampled.shell("mv .debug away");
    EXPECT_EQ(sampled.hottest(), "grind");

    sampled.drop_kept_names();
    sampled.shell("mv away .debug");
    EXPECT_EQ(sampled.hottest(), "grind");
    sampled.shell("objcopy --redefine-sym grind=wrong .debug/app.debug");
    EXPECT_EQ(sampled.hottest(), "[app]");
}

TEST(NameSources, InstrumentedFunctionsKeepThoseOfADebugFile) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string app =
        sampled.build("void step(void) {} int main(void) { step(); }", "-g -finstrument-functions");
    sampled.shell(
        "objcopy --only-keep-debug app app.debug; strip app; objcopy --add-gnu-debuglink=app.debug app");
    sampled.record({"--functions"}, {app});
    sampled.shell("rm app app.debug");
    EXPECT_EQ(sampled.span("step")["count"], 1);
}

TEST(NameSources, PackedDebugDataIsReadAfterEitherRecorder) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string app = sampled.build(grinding, "-O1 -g");
    sampled.shell(
        "objcopy --only-keep-debug app table; objcopy -S -K grind -K main table; xz table; strip app;"
        "cp app damaged; objcopy --add-section .gnu_debugdata=table.xz app;"
        "head -c 200 table.xz > cut.xz; objcopy --add-section .gnu_debugdata=cut.xz damaged");
    sampled.sample({app});
    const std::string bare = sampled / "bare";
    ASSERT_EQ(run({build_path("bin/braid-record"), "-o", bare, "--sample", "999", "--", app}).status, 0);
    sampled.shell("rm app");
    EXPECT_EQ(sampled.hottest(), "grind");
    EXPECT_EQ(Sampled::hottest_in(bare), "grind");

    sampled.sample({sampled / "damaged"});
    EXPECT_EQ(sampled.hottest(), "[damaged]");
    EXPECT_THAT(run_braid({"report", sampled.trace}).errors, HasSubstr(".gnu_debugdata"));
}

TEST(NameSources, TheVdsoHasThem) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string app = sampled.build(R"(#include <time.h>
        int main(void) { struct timespec t; for (int i = 0; i < 4000000; i++) clock_gettime(CLOCK_MONOTONIC, &t); })",
                                          "-O1");
    const auto has_named_sample =
        testing::ContainsRegex(R"(symbol="?[_a-z]*clock_gettime"? [^ ]* dso="?\[vdso)");
    sampled.sample({app});
    EXPECT_THAT(run_braid({"print", sampled.trace}).output, has_named_sample);
    EXPECT_THAT(run_braid({"print", sampled.sample_with_perf({app})}).output, has_named_sample);
}

TEST(NameSources, AFileThatWasDeletedHasThem) {
    SKIP_WITHOUT_PERF_EVENTS();
    if (geteuid() != 0) GTEST_SKIP() << "needs root";
    for (const std::string id : {"-Wl,--build-id", "-Wl,--build-id=none"}) {
        const Sampled sampled;
        write_file(sampled / "part.c", "void grind(void) " + spin);
        compile(sampled.path(), "gcc -O1 -shared -fPIC part.c -o libpart.so " + id);
        const std::string app = sampled.build(R"(#include <unistd.h>
            void grind(void);
            __attribute__((noinline)) void serve(void) { if (write(1, "\n", 1)) for (;;) grind(); }
            int main(void) { serve(); })",
                                              "-O1 " + sampled / "libpart.so " + id);
        sampled.attach({app}, [&] { sampled.shell("rm app libpart.so; cp /bin/true app"); });
        EXPECT_THAT(sampled.folded(), HasSubstr("main;serve;grind ")) << id;
        EXPECT_THAT(run_braid({"report", sampled.trace}).errors, Not(HasSubstr("app"))) << id;
    }
}

TEST(NameSources, AProgramThatDeletesItselfOrRunsFromMemoryHasThem) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string app = sampled.build(R"(#include <fcntl.h>
        #include <sys/mman.h>
        #include <sys/sendfile.h>
        #include <unistd.h>
        __attribute__((noinline)) void grind(void) )" +
                                              spin + R"(
        int main(int count, char** arguments) {
            if (count == 1) {
                unlink(arguments[0]);
                grind();
                return 0;
            }
            const int copy = memfd_create("copy", 0);
            if (sendfile(copy, open(arguments[0], O_RDONLY), 0, 1 << 20) > 0) fexecve(copy, arguments + 1, environ);
            return 1;
        })",
                                          "-O1 -Wl,--build-id=none");
    sampled.sample({app, "nothing"});
    EXPECT_EQ(sampled.hottest(), "grind");
    sampled.sample({app});
    EXPECT_EQ(sampled.hottest(), "grind");
}

TEST(NameSources, BuildsWithoutAnIdThatDifferOnlyInNamesAreToldApart) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    for (const std::string name : {"one", "two"}) {
        sampled.build(grinding, "-O1 -Wl,--build-id=none -Dgrind=" + name);
        sampled.shell("mv app " + name);
    }
    sampled.sample(
        {"env", "-C", sampled.path(), "sh", "-c", "cp one app; ./app; cp two new; mv new app; ./app"});
    EXPECT_THAT(sampled.folded(), AllOf(HasSubstr(";one "), HasSubstr(";two ")));
    sampled.drop_kept_names();
    EXPECT_THAT(sampled.folded(), AllOf(HasSubstr(";[app] "), HasSubstr(";two ")));

    // A whole file still names the code of its stripped copy.
    sampled.shell("strip app");
    sampled.sample({sampled / "app"});
    sampled.shell("cp two app");
    EXPECT_EQ(sampled.hottest(), "two");
}

TEST(NameSources, AMissingBinaryIsNamedOnce) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string app = sampled.build(grinding, "-O1");
    const std::string data = sampled.sample_with_perf({app});
    sampled.sample({app});
    sampled.shell("rm app");
    EXPECT_THAT(run_braid({"report", sampled.trace}).errors, Not(HasSubstr("is missing")));
    sampled.drop_kept_names();
    for (const std::string& input : {data, sampled.trace}) {
        const std::string errors = run_braid({"report", input}).errors;
        EXPECT_THAT(errors, AllOf(HasSubstr(app + " (build ID "), HasSubstr("--sysroot")));
        EXPECT_EQ(errors.find(app), errors.rfind(app));
    }
}

TEST(NameSources, ARecordingKeepsOnlyWhatItNeedsAndReadsTheSameAnywhere) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string app = sampled.build("void never_called(void) {} " + grinding, "-O1 -g");
    sampled.sample({"sh", "-c",
                    "\"$0\"; dd if=/dev/zero of=/dev/null count=100000; perl -e '$a{$_} = $_ for 1..200000'",
                    app});
    const std::string here = sampled.folded();
    EXPECT_THAT(here, AllOf(HasSubstr("main;grind "), HasSubstr("Perl_hv_common")));
    EXPECT_LT(size_on_disk(sampled.trace + "/names"), 1U << 20);
    EXPECT_EQ(run({"grep", "-r", "never_called", sampled.trace}).status, 1);

    sampled.shell("mkdir empty");
    const Outcome elsewhere =
        run_braid({"export", sampled.trace, "--sysroot", sampled / "empty", "--to", "folded", "-o", "-"});
    EXPECT_EQ(elsewhere.output, here);
    EXPECT_THAT(elsewhere.errors, Not(HasSubstr("is missing")));
    // What it kept is what the files themselves say.
    sampled.shell("rm trace/names/*.txt");
    EXPECT_EQ(sampled.folded(), here);
}

TEST(NameSources, ASnapshotHasThem) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string app = sampled.build(grinding, "-O1");
    sampled.sample(
        {"sh", "-c", R"("$0"; "$1" ctl "$2" snapshot)", app, build_path("bin/braid"), sampled.trace},
        {"--snapshot"});
    sampled.shell("rm app");
    EXPECT_THAT(Sampled::folded_of(sampled.trace + "/snapshot-1"), HasSubstr("main;grind "));
}

TEST(NameSources, DebuginfodGivesWhatIsNotHere) {
    SKIP_WITHOUT_PERF_EVENTS();
    if (!has_program("debuginfod")) GTEST_SKIP() << "needs debuginfod";
    if (!can_run({"unshare", "--net"})) GTEST_SKIP() << "needs a network namespace";
    const Sampled sampled;
    const std::string app = sampled.build(
        "static inline __attribute__((always_inline)) void inner(void) " + spin +
            " __attribute__((noinline)) void grind(void) { inner(); } int main(void) { grind(); }",
        "-O1 -g");
    sampled.shell("mkdir served; objcopy --only-keep-debug app served/app.debug; strip app; cp app served");
    const std::string data = sampled.sample_with_perf({app});
    sampled.sample({app});
    sampled.shell("rm app");
    EXPECT_EQ(sampled.hottest(), "[app]");

    // debuginfod listens on every interface, so it gets a network that has only the loopback.
    const Process server({"unshare", "--net", "env", "-u", "DEBUGINFOD_URLS", "sh", "-c",
                          R"(ip link set lo up && exec debuginfod -d :memory: -p 8002 -F "$0")",
                          sampled / "served"});
    ASSERT_TRUE(
        eventually([&] { return server.errors_so_far().find("started http server") != std::string::npos; }));
    unsigned count = 0;
    const auto read_with = [&](const std::string& port, const std::string& input) {
        return run({"nsenter", "--net", "--target", std::to_string(server.id()), "env", "no_proxy=*",
                    "DEBUGINFOD_URLS=http://127.0.0.1:" + port,
                    "DEBUGINFOD_CACHE_PATH=" + sampled / std::to_string(++count), build_path("bin/braid"),
                    "export", input, "--to", "folded", "-o", "-"});
    };
    for (const std::string& input : {sampled.trace, data}) {
        EXPECT_TRUE(eventually([&] {
            return read_with("8002", input).output.find("grind;inner ") != std::string::npos;
        })) << input;
    }
    const Outcome refused = read_with("8003", sampled.trace);
    EXPECT_EQ(refused.status, 0);
    EXPECT_THAT(refused.errors, HasSubstr("DEBUGINFOD_URLS"));
}

}  // namespace braid::test
