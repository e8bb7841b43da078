#include <gmock/gmock.h>

#include "formats/lttng0/sub_buffer.hpp"
#include "formats/tracepoint/printed.hpp"
#include "support/files.hpp"

namespace braid::test {
namespace {

using testing::HasSubstr;

constexpr std::uint64_t wrap = 1 << 27;

void write_trace(const TemporaryFolder& folder, Abi abi = {}, bool aligns = false) {
    write_file(folder / "metadata_0",
               SubBuffer(abi, aligns, 2)
                   .declare(3, "mixed", "small #1d%d name %s big %lld size %zu port #n2u%hu")
                   .declare(300, "tick", "flags(A,B) 0x%lX")
                   .bytes());
    SubBuffer first(abi, aligns, wrap - 200);
    first.event(3, wrap - 100)
        .align(8)
        .number(-3, 1)
        .text("tea")
        .number(-5, 8)
        .number(9, abi.long_size)
        .align(2)
        .number(1, 1)
        .number(2, 1);
    first.event(300, wrap + 100).number(1, abi.long_size);
    SubBuffer later(abi, aligns, 4 * wrap, 6);
    later.event_with_full_time(300, abi.long_size, 64 * wrap).number(2, abi.long_size);
    write_file(folder / "flight-demo_1", first.bytes() + later.bytes());
}

TEST(Lttng0, ReadsEveryByteOrderWordSizeAndAlignment) {
    for (const Abi abi : all_abis) {
        for (const bool aligns : {false, true}) {
            SCOPED_TRACE(abi.name() + (aligns ? " aligned" : ""));
            const TemporaryFolder folder;
            write_trace(folder, abi, aligns);
            const Printed printed = print_trace(folder.path(), {"--strict", "-e", "demo:*"});
            EXPECT_EQ(printed.column("/time"), Json({wrap / 2 - 50, wrap / 2 + 50, 32 * wrap}));
            EXPECT_EQ(printed.column("/cpu"), Json({1, 1, 1}));
            EXPECT_EQ(
                printed.column("/fields"),
                Json::parse(
                    R"([{"small": -3, "name": "tea", "big": -5, "size": 9, "port": 258}, {"flags": 1}, {"flags": 2}])"));
            EXPECT_EQ(Json::parse(run_braid({"info", "--json", folder.path()}).output)["lost"], 6);
        }
    }
}

TEST(Lttng0, ReadsTheCorpus) {
    SKIP_WITHOUT_CORPUS();
    const Printed printed = print_trace(corpus_path("lttng0/trace-15316events"), {"--strict"});
    ASSERT_EQ(printed.events.size(), 15'316U);
    EXPECT_EQ(printed.warnings, "");
    EXPECT_EQ(printed.events.front()["time"], 13'589'759'412'128);
    const Json times = printed.column("/time");
    EXPECT_TRUE(std::is_sorted(times.begin(), times.end()));

    const Outcome later = run_braid(
        {"print", "--strict", corpus_path("lttng0/trace-2.6"), "--from", "1.519099s", "--to", "1.5191s"});
    EXPECT_EQ(later.status, 0) << later.errors;
    EXPECT_THAT(later.output,
                testing::ContainsRegex("GeneralTraceFile +13575 .*kernel:syscall_entry .*syscall_id=3"));
}

TEST(Lttng0, GivesEverythingReadableFromADamagedTrace) {
    const TemporaryFolder folder;
    write_trace(folder);
    const auto whole = read_file(folder / "flight-demo_1");
    const struct {
        std::string content;
        std::size_t events;
        std::string warning;
    } cases[] = {
        {whole.substr(0, 4096 + 75), 2, "the last sub-buffer is cut short"},
        {whole + std::string(9000, '\0'), 3, "offset 8192: skipped 9000 bytes"},
        {std::string(whole).replace(68, 4028, 4028, '\0'), 1,
         "offset 68: skipped the rest of a sub-buffer: it is all zeros"},
        {std::string(whole).replace(71, 1, "\x50"), 1,
         "offset 68: skipped the rest of a sub-buffer: the event ID 10 is not known"},
        {whole.substr(4096) + whole.substr(0, 4096), 3, "offset 4096: time steps back"},
    };
    for (const auto& [content, events, warning] : cases) {
        write_file(folder / "flight-demo_1", content);
        const Printed printed = print_trace(folder.path(), {"-e", "demo:*"});
        EXPECT_EQ(printed.events.size(), events) << warning;
        EXPECT_THAT(printed.warnings, HasSubstr(warning));
    }
    write_file(folder / "notes.txt", "stray");
    EXPECT_THAT(print_trace(folder.path()).warnings, HasSubstr("notes.txt, offset 0: skipped the file"));
}

TEST(Lttng0, RefusesAnotherFormatVersion) {
    const TemporaryFolder folder;
    write_file(folder / "metadata_0", SubBuffer({}, false, 0).bytes().replace(21, 1, "\3"));
    EXPECT_THAT(run_braid({"print", folder.path()}).errors,
                HasSubstr("format 2.3; braid reads formats 2.5 and 2.6"));
}

TEST(Lttng0, SurvivesDamageAnywhere) {
    for (const std::string file : {"metadata_0", "flight-demo_1"}) {
        const TemporaryFolder folder;
        write_trace(folder);
        const auto whole = read_file(folder / file);
        expect_survives_damage(whole.substr(0, whole.find_last_not_of('\0') + 9), folder / file,
                               folder.path(), 500);
    }
}

}  // namespace
}  // namespace braid::test
