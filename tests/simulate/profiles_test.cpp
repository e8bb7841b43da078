// The exports for compilers and coverage tools, against the programs that read them and against perf.

#include <linux/perf_event.h>

#include <regex>

#include "formats/perf/writer.hpp"
#include "simulate/simulation.hpp"

namespace braid::test {
namespace {

using testing::HasSubstr;

/// The output of a shell command in `folder`, which must succeed.
std::string shell_in(const TemporaryFolder& folder, const std::string& line) {
    const Outcome outcome = run({"env", "-C", folder.path(), "sh", "-ec", line});
    EXPECT_EQ(outcome.status, 0) << line << "\n" << outcome.errors;
    return outcome.output;
}

const std::string clang_for_profiles =
    "clang-19 --target=aarch64-linux-gnu -O1 -gdwarf-4 -fdebug-info-for-profiling " +
    source_path("tests/simulate/programs/hot.c");
const std::string simulating_app = build_path("tools/braid-simulate") + " -o trace ./app";

#define SKIP_WITHOUT_TOOLS(...)                                                     \
    for (const char* tool : {"qemu-aarch64", "aarch64-linux-gnu-gcc", __VA_ARGS__}) \
        if (!has_program(tool)) GTEST_SKIP() << "this needs " << tool

/// The lines of the ranges and branches that perf finds in the stacks of `trace`, within `binary`.
std::vector<std::string> counts_by_perf(const std::string& trace, const std::string& binary) {
    const Outcome script = run({"perf", "script", "-f", "-i", trace, "--show-mmap-events", "-F", "brstack"});
    EXPECT_EQ(script.status, 0) << script.errors;
    const auto hex = [](const std::string& text) { return std::stoull(text, nullptr, 16); };
    const std::regex mapped(R"(\[(\w+)\((\w+)\) @ (\w+).*\]: (x|r-xp) )");
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    std::uint64_t offset = 0;
    std::map<std::string, std::uint64_t> counts;
    const auto count = [&](std::uint64_t left, const char* link, std::uint64_t right) {
        if (left - start < size && right - start < size)
            ++counts[(std::ostringstream()
                      << std::hex << left - start + offset << link << right - start + offset)
                         .str()];
    };
    for (const std::string& line : split_lines(script.output)) {
        if (std::smatch match; line.ends_with(" " + binary) && std::regex_search(line, match, mapped))
            std::tie(start, size, offset) = std::tuple(hex(match[1]), hex(match[2]), hex(match[3]));
        if (line.find("PERF_RECORD") != line.npos) continue;
        std::istringstream entries(line);
        std::uint64_t next = 0;
        for (std::string entry; entries >> entry;) {
            if (!entry.starts_with("0x")) continue;
            const std::uint64_t target = hex(entry.substr(entry.find('/') + 1));
            if (target <= next) count(target, "-", next);
            count(next = hex(entry), "->", target);
        }
    }
    std::vector<std::string> lines;
    lines.reserve(counts.size());
    for (const auto& [pair, times] : counts) {
        lines.push_back(pair + ":" + std::to_string(times));
    }
    return lines;
}

void expect_counts_as_perf(const std::string& trace, const std::string& binary) {
    const Outcome exported = run_braid({"export", trace, "--to", "autofdo", "--binary", binary, "-o", "-"});
    ASSERT_EQ(exported.status, 0) << exported.errors;
    std::vector<std::string> lines = split_lines(exported.output);
    std::erase_if(lines, [](auto& line) { return line.starts_with("//") || line.find(':') == line.npos; });
    std::vector<std::string> expected = counts_by_perf(trace, binary);
    EXPECT_GT(expected.size(), 3U);
    std::ranges::sort(lines);
    std::ranges::sort(expected);
    expect_same_list(lines, expected);
}

struct Linking {
    std::string name;
    std::string options;
};

void PrintTo(const Linking& linking, std::ostream* out) {
    *out << linking.name;
}

class LinkedBy : public testing::TestWithParam<Linking>, public TemporaryFolder {
protected:
    /// What Clang makes of the source, with the profile that `trace` gives for the file `hot`.
    std::string optimise(const std::string& trace) const {
        const auto convert = [&](const char* format) {
            const Outcome exported = run_braid(
                {"export", *this / trace, "--binary", "hot", "--to", format, "-o", *this / "counts"});
            EXPECT_EQ(exported.status, 0) << exported.errors;
            shell_in(
                *this,
                "create_llvm_prof --profiler=text --profile=counts --binary=hot --format=text --out=profile");
            return exported.errors;
        };
        // The program does not say which version it is.
        if (convert("autofdo").find("--to autofdo-0.19") != std::string::npos &&
            read_file(*this / "profile").find("work:") == std::string::npos)
            convert("autofdo-0.19");
        return shell_in(*this, clang_for_profiles + " -fprofile-sample-use=profile -S -emit-llvm -o -");
    }

    static bool has_nine_to_one(const std::string& code) {
        const std::regex weights(R"("branch_weights", i32 (\d+), i32 (\d+))");
        return std::any_of(std::sregex_iterator(code.begin(), code.end(), weights), {},
                           [](const std::smatch& match) {
                               const double ratio = std::stod(match[1]) / std::stod(match[2]);
                               return std::abs(std::max(ratio, 1 / ratio) - 9) < 0.5;
                           });
    }
};

TEST_P(LinkedBy, ClangAppliesTheProfile) {
    SKIP_WITHOUT_TOOLS("clang-19", "ld.lld", "create_llvm_prof", "perf");
    shell_in(*this, clang_for_profiles + " -o hot " + GetParam().options);
    shell_in(*this, GetParam().options.ends_with("-shared")
                        ? clang_for_profiles + " -DWITHOUT_WORK -L. -l:hot -Wl,-rpath,$PWD -o app"
                        : "ln -s hot app");
    shell_in(*this, simulating_app);

    const std::string listing = shell_in(*this, "aarch64-linux-gnu-objdump -F --disassemble=work hot");
    std::smatch offset;
    ASSERT_TRUE(std::regex_search(listing, offset, std::regex(R"(<work> \(File Offset: 0x(\w+)\):)")));
    EXPECT_THAT(
        run_braid({"export", *this / "trace", "--binary", "hot", "--to", "autofdo", "-o", "-"}).output,
        testing::ContainsRegex("\n" + offset.str(1) + "-[0-9a-f]+:50\n"));

    const std::string code = optimise("trace");
    EXPECT_TRUE(has_nine_to_one(code)) << code;
    // Clang adds one. Calls from another file are not among the branches.
    if (!GetParam().options.ends_with("-shared")) {
        EXPECT_THAT(code, HasSubstr(R"("function_entry_count", i64 51)"));
    }

    shell_in(*this, "perf inject --itrace=i1000il64 --strip -i trace -o stacks");
    expect_counts_as_perf(*this / "stacks", *this / "hot");
    EXPECT_TRUE(has_nine_to_one(optimise("stacks")));
}

INSTANTIATE_TEST_SUITE_P(, LinkedBy,
                         testing::Values(Linking{"GnuPie", "-fuse-ld=bfd -fpie -pie"},
                                         Linking{"GnuFixed", "-fuse-ld=bfd -fno-pie -no-pie"},
                                         Linking{"GnuLibrary", "-fuse-ld=bfd -fpic -shared"},
                                         Linking{"LldPie", "-fuse-ld=lld -fpie -pie"},
                                         Linking{"LldFixed", "-fuse-ld=lld -fno-pie -no-pie"},
                                         Linking{"LldLibrary", "-fuse-ld=lld -fpic -shared"}),
                         testing::PrintToStringParamName());

TEST(BranchStacks, FromRealProcessorsAgreeWithPerf) {
    SKIP_WITHOUT_CORPUS();
    if (!has_program("perf")) GTEST_SKIP() << "this needs perf";
    const std::string trace = corpus_path("perf/quipper/perf.data.branch-4.14");
    expect_counts_as_perf(trace, "/lib64/ld-2.23.so");
    expect_counts_as_perf(corpus_path("perf/simpleperf/perf_b.data"), "/elf");
    EXPECT_THAT(run_braid({"export", trace, "--to", "lcov", "-o", "-"}).errors,
                HasSubstr("needs instruction trace;"));
    EXPECT_THAT(run_braid({"export", trace, "--to", "autofdo-0.19", "-o", "-"}).errors,
                HasSubstr("--sysroot"));
}

TEST(BranchStacks, GiveOnlyWhatRan) {
    const auto exported = [](Abi abi, std::uint64_t kinds, const Command& options) {
        PerfWriter writer(abi, {{.sample_type = PERF_SAMPLE_BRANCH_STACK, .branch_kinds = kinds}});
        writer.sideband(
            PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, {1},
            writer.start().u32(40).u32(41).u64(0x10000000).u64(1 << 24).u64(0x1000).string("/app").bytes());
        const auto sample = [&](std::uint64_t time, const std::vector<std::array<std::uint64_t, 3>>& stack) {
            ByteWriter rest = writer.start().u64(stack.size());
            for (const auto& [from, to, speculation] : stack) {
                rest.u64(0x10000000 + from).u64(0x10000000 + to).u64(speculation << (abi.is_big() ? 38 : 24));
            }
            writer.sample({time}, rest.bytes());
        };
        // A branch on the wrong path, and then ranges that go backwards and too far.
        sample(1000, {{0x50, 0x60, 0}, {0x48, 0x90, 1}, {0x20, 0x40, 0}});
        sample(2000, {{0x20, 0x40, 0}, {0x200050, 0x60, 0}, {0x20, 0x40, 0}});
        // The newest twice, and a call from elsewhere.
        sample(3000, {{0x9000, 0x10, 0}, {0x9000, 0x10, 0}, {0x8000000, 0x8ff0, 0}});
        const TemporaryFolder folder;
        write_file(folder / "perf.data", writer.file());
        Command command{"export", folder / "perf.data", "--to", "autofdo", "-o", "-"};
        command.insert(command.end(), options.begin(), options.end());
        return run_braid(command);
    };
    for (const Abi abi : {Abi{}, Abi{std::endian::big}}) {
        EXPECT_EQ(
            exported(abi, PERF_SAMPLE_BRANCH_ANY, {}).output,
            "2\n1040-1050:1\n9ff0-a000:1\n0\n4\n1020->1040:3\n1050->1060:1\na000->1010:1\n201050->1060:1\n"
            "// /app\n\n");
    }
    EXPECT_EQ(exported({}, PERF_SAMPLE_BRANCH_ANY, {"--from", "@2500"}).output,
              "1\n9ff0-a000:1\n0\n1\na000->1010:1\n// /app\n\n");
    const Outcome calls = exported({}, PERF_SAMPLE_BRANCH_ANY_CALL, {});
    EXPECT_EQ(calls.status, 1);
    EXPECT_THAT(calls.errors, HasSubstr("only some kinds of branch"));
}

TEST(Lcov, CountsFunctionsWhereTheyAreInlined) {
    SKIP_WITHOUT_TOOLS("clang-19");
    for (const std::string compiler :
         {"aarch64-linux-gnu-gcc -O0", "aarch64-linux-gnu-gcc -O2", "aarch64-linux-gnu-gcc -O2 -gdwarf-4",
          "clang-19 --target=aarch64-linux-gnu -O2"}) {
        SCOPED_TRACE(compiler);
        const TemporaryFolder folder;
        shell_in(folder, compiler + " -g -o app " + source_path("tests/simulate/programs/inlined.c"));
        shell_in(folder, simulating_app);
        const std::vector<std::string> lines = split_lines(
            run_braid({"export", folder / "trace", "--binary", "app", "--to", "lcov", "-o", "-"}).output);
        EXPECT_THAT(lines, testing::IsSupersetOf({"FN:5,square", "FNDA:10,square", "DA:5,10", "DA:6,10",
                                                  "FN:10,twice_inlined", "FNDA:20,twice_inlined", "DA:11,20",
                                                  "FNDA:0,never_called", "DA:15,0", "FNDA:1,main", "FNF:4",
                                                  "FNH:3"}));
    }
}

}  // namespace
}  // namespace braid::test
