#include <gmock/gmock.h>

#include "support/compiler.hpp"
#include "support/files.hpp"

namespace braid::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The lines that the commands print behind `= `. No recorder is running.
std::vector<std::string> debug(const std::string& program, const std::vector<std::string>& commands) {
    Command command{
        "gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "set breakpoint pending on"};
    for (const std::string& line : commands) {
        command.insert(command.end(), {"-ex", line});
    }
    command.push_back(program);
    const Outcome outcome = run(command);
    std::vector<std::string> lines;
    for (const std::string& line : split_lines(outcome.output)) {
        if (line.starts_with("= ")) lines.push_back(line.substr(2));
    }
    if (lines.empty()) ADD_FAILURE() << outcome.output << outcome.errors;
    return lines;
}

struct Build {
    const char* name;
    std::vector<std::string> lines;
};

const Build builds[] = {
    {"GccUnoptimisedFixedAddress", {"gcc -O0 -fno-pie -no-pie probed.c -lbraid"}},
    {"GxxLinkTimeStripped", {"g++ -O2 -flto -s -x c++ probed.c -lbraid"}},
    {"ClangUnoptimisedCxx", {"clang++-19 -std=c++17 -O0 -x c++ probed.c -lbraid"}},
    {"ClangSectionsCollected",
     {"clang-19 -O2 -ffunction-sections -fdata-sections -Wl,--gc-sections probed.c -lbraid"}},
    {"SharedLibrary",
     {"gcc -O2 -flto -shared -fPIC -DLIBRARY probed.c -o libshop.so -lbraid",
      "gcc -DCALLER probed.c ./libshop.so"}},
};

class Gdb : public testing::TestWithParam<Build> {};

TEST_P(Gdb, StopsAtAnEventAndPrintsItsArguments) {
    const TemporaryFolder folder;
    write_file(folder / "probed.c", read_file(source_path("tests/debuggers/programs/probed.c")));
    for (const std::string& line : GetParam().lines) {
        compile(folder.path(), line);
    }
    // The breakpoints come after the first use has turned the events off.
    EXPECT_THAT(
        debug(
            folder / "a.out",
            {"cd " + folder.path(), "tbreak -probe-stap shop:closed", "run",
             R"(printf "= %d\n", $_probe_argc)", "break -probe-stap shop:paid",
             "break -probe-stap shop:order", "continue", R"(printf "= %d %lu\n", $_probe_arg0, $_probe_arg1)",
             "continue",
             R"(printf "= %s %d %lx %c\n", $_probe_arg0, $_probe_arg1, $_probe_arg2, *(char*)$_probe_arg3)"}),
        ElementsAre("0", "8 8000000000", "tea -3 4004000000000000 x"));
}

INSTANTIATE_TEST_SUITE_P(Builds, Gdb, testing::ValuesIn(builds),
                         [](const auto& test) { return test.param.name; });

TEST(Debuggers, GdbStopsAtLttngTracepoints) {
    EXPECT_THAT(
        debug(
            build_path("tests/lttng/provider-on-braid"),
            {"break -probe-stap sample:ten_arguments", "break -probe-stap lttng_ust_tracef:event", "run",
             R"(printf "= %d %d %ld %x %s %d\n", $_probe_arg0, $_probe_arg1, $_probe_arg2, $_probe_arg5, $_probe_arg7, *(int*)$_probe_arg8)",
             "continue", R"(printf "= %s\n", $_probe_arg0)"}),
        ElementsAre("-8 65535 -70000 3fc00000 short 3", "plain"));
}

TEST(Debuggers, PerfListsTheProbes) {
    const TemporaryFolder folder;
    const auto perf = [&](Command command) {
        command.insert(command.begin(),
                       {"env", "HOME=" + folder.path(), "perf", "--buildid-dir", folder / "cache"});
        return run(command);
    };
    ASSERT_EQ(perf({"buildid-cache", "--add", build_path("tests/debuggers/probed")}).status, 0);
    EXPECT_THAT(perf({"probe", "--cache", "--list"}).output,
                testing::AllOf(HasSubstr("sdt_shop:paid"), HasSubstr("sdt_shop:order"),
                               HasSubstr("sdt_shop:closed")));
}

#ifdef __x86_64__
TEST(Debuggers, AnEventThatIsOffIsOneLoadAndOneBranch) {
    const TemporaryFolder folder;
    write_file(folder / "off.c", read_file(source_path("tests/debuggers/programs/probed.c")) + R"(
        #include "sample.h"
        void only_pair(uint32_t id) { lttng_ust_tracepoint(sample, pair, id, 0); })");
    write_file(folder / "sample.h", read_file(source_path("tests/lttng/programs/sample.h")));
    for (const std::string compiler : {"gcc", "clang-19"}) {
        compile(folder.path(), compiler + " -O2 -fPIC -fcf-protection=none -c off.c");
        for (const std::string function : {"only_pay", "only_pair"}) {
            const std::string listing =
                run({"objdump", "--disassemble=" + function, "--no-show-raw-insn", folder / "off.o"}).output;
            std::string instructions;
            for (const std::string& line : split_lines(listing.substr(0, listing.find("\tret")))) {
                const std::size_t tab = line.find('\t');
                // Clang sets up the function's frame whether or not the event is on.
                if (line.find("\tpush") != std::string::npos || line.find("\tpop") != std::string::npos)
                    continue;
                if (tab != std::string::npos) instructions += line.substr(tab + 1, line.find(' ', tab) - tab);
            }
            EXPECT_EQ(instructions, "mov test jne ") << compiler << listing;
        }
    }
}
#endif

}  // namespace
}  // namespace braid::test
