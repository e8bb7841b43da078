// The names of code that a runtime generates.

#include "names/sampled.hpp"

namespace braid::test {

/// A runtime with one place for code. `compile` gives that a name, and `execute` runs it in a thread of the
/// same name, so each sample shows what it should be called.
const std::string runtime = R"(#include <fcntl.h>
    #include <stdint.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <sys/mman.h>
    #include <sys/prctl.h>
    #include <sys/wait.h>
    #include <time.h>
    #include <unistd.h>
    __attribute__((section("model"), used)) static void pattern(void) )" +
                            spin + R"(
    extern char __start_model[], __stop_model[];
    static char* code;
    static char path[64];
    static FILE* file;
    static int dumps;
    void begin(const char* form) {
        code = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        dumps = strcmp(form, "dump") == 0;
        sprintf(path, dumps ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
        file = fopen(strcmp(form, "silent") == 0 ? "/dev/null" : path, "w+");
        const uint32_t header[10] = {0x4A695444, 1, 40, 0, 0, getpid()};
        if (dumps) fwrite(header, sizeof header, 1, file);
        if (dumps) mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0);
    }
    void compile(const char* name) {
        const uint64_t size = __stop_model - __start_model;
        mprotect(code, 4096, PROT_READ | PROT_WRITE);
        memcpy(code, __start_model, size);
        mprotect(code, 4096, PROT_READ | PROT_EXEC);
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        const struct { uint32_t type, size; uint64_t time; uint32_t pid, tid; uint64_t fields[4]; } load = {
            0, 56 + strlen(name) + 1 + size, now.tv_sec * 1000000000ULL + now.tv_nsec, getpid(), getpid(),
            {(uintptr_t)code, (uintptr_t)code, size, now.tv_nsec}};
        if (!dumps) fprintf(file, "%lx %lx %s\n", (unsigned long)code, (unsigned long)size, name);
        if (dumps) fwrite(&load, 56, 1, file), fwrite(name, strlen(name) + 1, 1, file), fwrite(code, size, 1, file);
    }
    void execute(const char* name) {
        prctl(PR_SET_NAME, name);
        ((void (*)(void))code)();
    }
)";

const std::string reusing_runtime = runtime + R"(int main(int count, char** arguments) {
        begin(arguments[1]);
        if (count > 2) setvbuf(file, 0, _IONBF, 0);
        compile("first");
        execute("first");
        compile("second");
        execute("second");
        execute("second");
        puts(path);
    })";

/// The lines of folded stacks that begin with `thread` and end in `function`.
std::size_t count_stacks(const std::string& folded, const std::string& thread, const std::string& function) {
    return static_cast<std::size_t>(std::ranges::count_if(split_lines(folded), [&](const std::string& line) {
        return line.starts_with(thread + ";") && line.substr(0, line.rfind(' ')).ends_with(";" + function);
    }));
}

void expect_no_wrong_names(const std::string& folded) {
    EXPECT_EQ(count_stacks(folded, "first", "second") + count_stacks(folded, "second", "first"), 0U)
        << folded;
}

void expect_both_names(const std::string& folded) {
    expect_no_wrong_names(folded);
    EXPECT_GT(count_stacks(folded, "first", "first"), 0U) << folded;
    EXPECT_GT(count_stacks(folded, "second", "second"), 0U) << folded;
}

/// Removes the file whose path the runtime has printed.
void remove_printed(const Outcome& outcome) {
    for (const std::string& line : split_lines(outcome.output)) {
        if (line.starts_with("/tmp/perf-")) std::filesystem::remove(line);
    }
}

TEST(Jit, AMapsAddressesAreReusedOverTime) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string app = sampled.build(reusing_runtime, "-O1 -Wno-pedantic");
    remove_printed(sampled.record({"--sample", "999"}, {app, "map", "at once"}));
    expect_both_names(sampled.folded());
    // Written only at the end, the map cannot say which was there when.
    remove_printed(sampled.record({"--force", "--sample", "999"}, {app, "map"}));
    expect_no_wrong_names(sampled.folded());
}

TEST(Jit, ADumpsTimesTellEvenIfItIsWrittenLate) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const Command app{"env", "-C", sampled.path(), sampled.build(reusing_runtime, "-O1 -Wno-pedantic"),
                      "dump"};
    expect_both_names(Sampled::folded_of(sampled.sample_with_perf(app, {"-k", "CLOCK_MONOTONIC"})));
    expect_no_wrong_names(Sampled::folded_of(sampled.sample_with_perf(app)));
    sampled.sample(app);
    sampled.shell("rm jit-*.dump");
    expect_both_names(sampled.folded());
}

TEST(Jit, ContainersHaveTheirOwnMaps) {
    SKIP_WITHOUT_PERF_EVENTS();
    if (!can_unshare_mounts()) GTEST_SKIP() << "needs a mount namespace";
    const Sampled sampled;
    const std::string app = sampled.build(runtime + R"(int main(int count, char** arguments) {
            begin("map");
            compile(arguments[count - 1]);
            execute(arguments[count - 1]);
            execute(arguments[count - 1]);
        })",
                                          "-O1 -Wno-pedantic");
    // Both are process 1 with one layout, and their maps go with their /tmp.
    const char* script = R"(for name in first second; do
            setarch -R unshare --mount --pid --fork sh -c 'mount -t tmpfs none /tmp && exec /proc/self/fd/3 $0' $name 3< "$0" &
        done; wait)";
    sampled.sample({"sh", "-c", script, app});
    expect_both_names(sampled.folded());
}

TEST(Jit, AChildHasItsParentsCode) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string app = sampled.build(runtime + R"(int main(int count, char** arguments) {
            begin("map");
            compile(arguments[count - 1]);
            fflush(file);
            if (fork() == 0) execute("child"), _exit(0);
            wait(0);
            puts(path);
        })",
                                          "-O1 -Wno-pedantic");
    remove_printed(sampled.record({"--sample", "999"}, {app, "inherited"}));
    EXPECT_EQ(sampled.hottest(), "inherited");
}

TEST(Jit, AChildHasItsParentsCodeThoughTheRecorderWasHeldUp) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    // The recorder finds the fork and all the child's samples in one round.
    const std::string app = sampled.build("#include <signal.h>\n" + runtime + R"(int main(void) {
            begin("map");
            compile("inherited");
            fflush(file);
            kill(getppid(), SIGSTOP);
            if (fork() == 0) execute("child"), _exit(0);
            wait(0);
            kill(getppid(), SIGCONT);
            puts(path);
        })",
                                          "-O1 -Wno-pedantic");
    remove_printed(sampled.record({"--sample", "999"}, {app}));
    EXPECT_EQ(sampled.hottest(), "inherited");
}

TEST(Jit, TheMapOfAnEarlierProcessIsNotUsed) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Sampled sampled;
    const std::string app = sampled.build(runtime + R"(int main(void) {
            begin("silent");
            compile("unlisted");
            execute("app");
        })",
                                          "-O1 -Wno-pedantic");
    const char* script =
        R"(map=/tmp/perf-$$.map; echo $map; perl -e 'printf "%x 80000000 stale\n", $_ << 31 for 0xf000..0xffff' > $map; touch -d yesterday $map; exec "$0")";
    remove_printed(sampled.record({"--sample", "999"}, {"sh", "-c", script, app}));
    EXPECT_EQ(sampled.hottest(), "[anon]");
}

const std::string crunching =
    R"(function crunch(n) { let sum = 0; for (let i = 0; i < n; i++) sum = (sum * 31 + i) | 0; return sum; }
    console.log(`/tmp/perf-${process.pid}.map`);
    for (let i = 0; i < 60; i++) crunch(1000000);)";

TEST(Jit, NodesFunctionsHaveNames) {
    SKIP_WITHOUT_PERF_EVENTS();
    if (!has_program("node")) GTEST_SKIP() << "needs node";
    for (const std::string option : {"--perf-basic-prof", "--perf-prof"}) {
        const Sampled sampled;
        write_file(sampled / "work.js", crunching);
        remove_printed(
            sampled.record({"--sample", "999"}, {"env", "-C", sampled.path(), "node", option, "work.js"}));
        sampled.shell("rm -f jit-*.dump");
        EXPECT_THAT(sampled.hottest(), AllOf(HasSubstr("crunch"), HasSubstr("work.js"))) << option;
    }
}

TEST(Jit, PerfsFilesUseTheMapThatNodeLeft) {
    SKIP_WITHOUT_PERF_EVENTS();
    if (!has_program("node")) GTEST_SKIP() << "needs node";
    const Sampled sampled;
    write_file(sampled / "work.js", crunching);
    const std::string data = sampled.sample_with_perf(
        {"env", "-C", sampled.path(), "sh", "-c", "node --perf-basic-prof work.js > printed"});
    const std::string hottest = Sampled::hottest_in(data);
    EXPECT_THAT(hottest, HasSubstr("crunch"));
    EXPECT_THAT(run({"perf", "report", "--stdio", "--sort", "sym", "-i", data}).output, HasSubstr(hottest));
    remove_printed({.output = read_file(sampled / "printed")});
}

}  // namespace braid::test
