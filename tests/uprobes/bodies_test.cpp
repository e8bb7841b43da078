// Where probes go, checked against binutils. No probe is set, so this works for any processor.

#include <set>

#include "base/error.hpp"
#include "base/scan.hpp"
#include "probes/probe_plan.hpp"
#include "uprobes/probed.hpp"

namespace braid::test {
namespace {

/// The text of each instruction, by its address.
std::map<std::uint64_t, std::string> listing_by_objdump(const std::string& objdump, const std::string& path) {
    std::map<std::uint64_t, std::string> listing;
    for (const std::string& line : split_lines(run({objdump, "-d", "--no-show-raw-insn", path}).output)) {
        if (const std::size_t colon = line.find(":\t"); colon != line.npos)
            listing[std::stoull(line, nullptr, 16)] = line.substr(colon + 2);
    }
    return listing;
}

}  // namespace

class FunctionBodies : public testing::TestWithParam<std::string> {};

TEST_P(FunctionBodies, SitesInTheCLibraryAreWholeInstructionsAndMissNoReturn) {
    const std::string tools = GetParam() + "-linux-gnu-";
    if (!has_program(tools + "gcc")) GTEST_SKIP() << tools << "gcc is not installed";
    const std::string path = split_lines(run({tools + "gcc", "-print-file-name=libc.so.6"}).output).at(0);
    const auto listing = listing_by_objdump(tools + "objdump", path);
    probes::CodeFile file(path, path);
    std::size_t read = 0;
    std::vector<std::string> refused;
    std::uint64_t previous = 0;
    for (const probes::CodeRange& function : file.functions()) {
        if (std::exchange(previous, function.begin) == function.begin) continue;
        probes::FunctionBody body;
        try {
            body = probes::read_function(file, function);
            ASSERT_TRUE(listing.contains(body.entry({}).address)) << function.name;
            ++read;
        } catch (const Error& error) {
            // Capstone lacks some of AVX-512, and the C library has many functions for that.
            if (!contains(function.name, "evex") && !contains(function.name, "avx512"))
                refused.push_back(std::string(function.name) + ": " + error.what());
            continue;
        }
        std::set<std::uint64_t> exits;
        bool has_moved = false;
        for (const probes::Site& exit : body.exits) {
            ASSERT_TRUE(listing.contains(exit.address)) << function.name;
            exits.insert(exit.address);
            has_moved |=
                exit.kind == probes::Site::Kind::returns && !listing.at(exit.address).starts_with("ret");
        }
        for (auto each = listing.lower_bound(function.begin);
             !has_moved && each != listing.end() && each->first < function.end; ++each) {
            EXPECT_TRUE(!each->second.starts_with("ret") || exits.contains(each->first)) << function.name;
        }
    }
    EXPECT_GT(read, 1500U);
    EXPECT_LT(refused.size(), read / 200) << testing::PrintToString(refused);
}

INSTANTIATE_TEST_SUITE_P(Uprobes, FunctionBodies, testing::Values("x86_64", "aarch64"));

TEST(FunctionBody, EveryCommandOfRedisCanBeProbedThoughItsColdPartsHaveNoNames) {
    if (!has_program("redis-server")) GTEST_SKIP() << "redis-server is not installed";
    probes::ProgramFiles files("", 0);
    const probes::ProbePlan plan = probes::plan_probes({probes::parse_probe("redis-server:*Command")}, files);
    EXPECT_THAT(plan.warnings, testing::IsEmpty());
    EXPECT_GT(std::ranges::count(plan.places, probes::Place::Kind::function, &probes::Place::kind), 300);
}

TEST(FunctionBody, ATailCallOnAArch64IsFollowedIntoItsLibrary) {
    if (!has_program("aarch64-linux-gnu-gcc")) GTEST_SKIP() << "aarch64-linux-gnu-gcc is not installed";
    const TemporaryFolder folder;
    write_file(folder / "inner.c", "int inner(int value) { return value + 1; }");
    write_file(folder / "outer.c",
               "int inner(int); int outer(int value) { return inner(value * 2); } int main(void) {}");
    compile(folder.path(), "aarch64-linux-gnu-gcc -O2 -shared -o libinner.so inner.c");
    compile(folder.path(),
            "aarch64-linux-gnu-gcc -O2 -o outer outer.c -L. -linner -Wl,-rpath," + folder.path());
    probes::ProgramFiles files(folder / "outer", 0);
    const probes::ProbePlan plan = probes::plan_probes({probes::parse_probe("outer(i32 value)")}, files);
    ASSERT_EQ(plan.places.size(), 2U);
    EXPECT_EQ(plan.places[1].name, "inner");
    ASSERT_EQ(plan.sites.size(), 3U);
    EXPECT_THAT(plan.sites[0].followers, ElementsAre(1));
    EXPECT_THAT(plan.sites[1].fetches, ElementsAre("%x0:s32"));
    EXPECT_EQ(plan.sites[2].kind, probes::Site::Kind::returns);
}

TEST(FunctionBody, DataAmongCodeGetsNoProbeAndOverlappingCodeIsRefused) {
    if (!has_program("x86_64-linux-gnu-gcc")) GTEST_SKIP() << "x86_64-linux-gnu-gcc is not installed";
    const TemporaryFolder folder;
    write_file(
        folder / "odd.s",
        ".type table, @function\ntable: mov 1f(%rip), %al\n ret\n1: .byte 0xc3, 0xc3\n.size table, . - "
        "table\n"
        ".type overlap, @function\noverlap: jmp . + 3\n mov $0xc3, %eax\n ret\n.size overlap, . - overlap\n"
        ".section .note.GNU-stack, \"\"\n");
    compile(folder.path(), "x86_64-linux-gnu-gcc -shared -nostdlib -o odd.so odd.s");
    probes::CodeFile file(folder / "odd.so", folder / "odd.so");
    ASSERT_EQ(file.functions().size(), 2U);
    const probes::FunctionBody body = probes::read_function(file, file.functions()[0]);
    ASSERT_EQ(body.exits.size(), 1U);
    EXPECT_EQ(body.exits[0].address, file.functions()[0].begin + 6);
    EXPECT_THROW(probes::read_function(file, file.functions()[1]), Error);
}

}  // namespace braid::test
