// The rows of docs/limits.md under "CTF and filters".

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>

#include "formats/lttng0/sub_buffer.hpp"
#include "support/ctf_sample.hpp"
#include "support/described_binary.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

/// Each `#` becomes the number of the copy.
std::string repeated(std::string_view text, int count) {
    std::string result;
    for (int number = 0; number < count; ++number) {
        for (const char letter : text) {
            letter == '#' ? result += std::to_string(number) : result += letter;
        }
    }
    return result;
}

class Limits : public testing::Test {
protected:
    Outcome print(const std::string& metadata, const std::string& stream = "") {
        write_file(folder / "metadata", metadata);
        write_file(folder / "stream", stream);
        return run_braid_capped({"print", "--strict", "--format", "jsonl", folder.path()});
    }

    static void expect_refusal(const Outcome& outcome, const std::string& place, const std::string& limit,
                               int status = 1) {
        EXPECT_EQ(outcome.status, status) << limit;
        EXPECT_NE(outcome.errors.find(place), std::string::npos) << outcome.errors.substr(0, 300);
        EXPECT_NE(outcome.errors.find(limit), std::string::npos) << outcome.errors.substr(0, 300);
    }

    static std::string event(const std::string& fields) {
        return "event { name = e; fields := struct {" + fields + "}; };";
    }

    const std::string start =
        "/* CTF 1.8 */ trace { byte_order = le; }; typealias integer { size = 8; } := u8;";
    TemporaryFolder folder;
};

TEST_F(Limits, MetadataSize) {
    write_file(folder / "metadata", start);
    ASSERT_EQ(truncate((folder / "metadata").c_str(), std::int64_t{8} << 30), 0);
    expect_refusal(run_braid_capped({"info", folder.path()}), folder / "metadata has 8.00 GiB",
                   "may have 64.0 MiB");
}

TEST_F(Limits, TypesThatNestOrMultiply) {
    const std::string expands = "expands to over 1,000,000 parts";
    const std::string labels = "typealias enum : u8 {" + repeated("l#,", 20'000) + "} := big;";
    const std::pair<std::string, std::string> cases[] = {
        {event(repeated("struct {", 100'000)), "nested over 64 deep"},
        {event("u8 a" + repeated("[1]", 100'000) + ";"), "nested over 64 deep"},
        {repeated("typealias struct { u8 a; } := u8;", 100), "nested over 64 deep"},
        {repeated("typealias struct { u8 a, b; } := u8;", 40), "over 20,000 parts"},
        {labels + event(repeated("struct { big a; } m#;", 10'000)), expands},
        {"typealias struct { u8 " + std::string(1 << 20, 'n') + "; } := t;" +
             repeated("struct { t a; };", 1000),
         expands},
        {"stream { event.context := struct {" + repeated("u8 c#;", 10'000) + "}; };" +
             repeated("event { id = #; };", 1000),
         expands},
        {labels + event("big t; variant <t> {" + repeated("u8 l#;", 19'000) + "} v;"), expands},
    };
    for (const auto& [declarations, limit] : cases) {
        expect_refusal(print(start + declarations), folder / "metadata", limit);
    }
}

TEST_F(Limits, JsonThatNestsOrSprawls) {
    const std::string preamble = "\x1e{\"type\":\"preamble\",\"version\":2,\"attributes\":";
    expect_refusal(print(preamble + std::string(100'000, '[')), "metadata, line 1", "nested over 256 deep");
    expect_refusal(print(preamble + "[" + repeated("{},", 1'000'000)), "metadata, line 1",
                   "over 1,000,000 parts");
}

TEST_F(Limits, LargeMetadataIsRead) {
    const Outcome wide = print(start + event(repeated("u8 _m#;", 19'000)), std::string(19'000, '\1'));
    EXPECT_EQ(wide.errors, "");
    EXPECT_TRUE(wide.output.ends_with(",\"m18999\":1}}\n"));
    const std::string classes =
        repeated("event { id = #; name = e#; fields := struct { u8 a, b, c; u8 d[n]; }; };", 20'000);
    EXPECT_EQ(print(start +
                        "stream { event.header := struct { integer { size = 16; } id; }; event.context := "
                        "struct { u8 n; }; };" +
                        classes,
                    from_hex("1f4e 01 02 03 04 05"))
                  .output,
              R"({"name":"e19999","fields":{"a":2,"b":3,"c":4,"d":[5]},"context":{"n":1}})"
              "\n");
}

TEST_F(Limits, ArrayLength) {
    const std::string empty = "over 65,536 values that take no space";
    const std::string large = "need over 256 MiB";
    const std::pair<std::string, std::string> cases[] = {
        {"u8 n; struct { } a[0xffffffffffffffff];", large},
        {"u8 n; integer { size = 1; } a[12000000];", large},
        {"u8 n; struct { } a[10000000];", empty},
        {"u8 n; struct { } a[60000][60000];", empty},
        {"u8 n; u8 a[10000000][0];", empty},
        {"u8 n; struct {" + repeated("struct { } m#;", 10'000) + "} a[60000];", empty},
        {"u8 n; u8 a[0xffffffffffffffff];", "runs past the end"},
        {"u8 n; string a[10000000];", "runs past the end"},
    };
    for (const auto& [fields, limit] : cases) {
        expect_refusal(print(start + event(fields), "\1\2"), folder / "stream, offset 0", limit);
    }
    const Outcome at_limit = print(start + event("u8 n; struct { } a[65536];"), "\1\2");
    EXPECT_EQ(at_limit.status, 0);
    EXPECT_EQ(std::ranges::count(at_limit.output, '{'), 2 * (65'536 + 2));
}

TEST_F(Limits, ValuesThatTakeNoSpaceAddUp) {
    const std::string wide = repeated("struct { } m#;", 10'000);
    const std::string packets = "stream { packet.context := struct { u8 packet_size;";
    for (const std::string& declarations :
         {event("u8 n; struct { } a[65000];"), event("u8 n; struct {" + wide + "} s;"),
          packets + "}; };" + event("u8 n; struct { } a[65000]; u8 missing;"),
          packets + "struct { } a[65000]; }; };" + event("u8 n;")}) {
        expect_refusal(print(start + declarations, std::string(1 << 20, 16)), folder / "stream, offset",
                       "far more values than bits");
    }
}

TEST_F(Limits, LongMarksAreNotTakenForEmptyValues) {
    CtfSample sample;
    sample.declare("mark:" + std::string(20'000, 'm'), "", "braid:mark");
    sample.write(folder.path(), {sample.packet(1, repeated(sample.event(0, 1), 1000))});
    EXPECT_EQ(run_braid_capped({"info", "--strict", folder.path()}).status, 0);
}

TEST_F(Limits, ADamagedLengthCostsOnlyItsPacket) {
    CtfSample sample;
    sample.declare("list", "u32 n; string items[n];");
    const std::string damaged = sample.packet(1, sample.event(0, 1, sample.number(50'000, 4)));
    const std::string sound = sample.packet(2, sample.event(0, 2, sample.number(1, 4) + "tea" + '\0'));
    const Outcome outcome = print(sample.metadata, damaged + sound);
    expect_refusal(outcome, folder / "stream, offset 40", "runs past the end");
    EXPECT_NE(outcome.output.find(R"("items":["tea"])"), std::string::npos);
}

TEST_F(Limits, LargeArraysOfSeveralStreamsShareTheLimit) {
    // Each needs 144 MB, and the merge holds an event of both.
    const std::string stream(750'001, '\1');
    write_file(folder / "metadata", start + event("u8 n; integer { size = 1; } a[6000000];"));
    write_file(folder / "stream-0", stream);
    EXPECT_EQ(run_braid_capped({"info", "--strict", folder.path()}).status, 0);
    write_file(folder / "stream-1", stream);
    expect_refusal(run_braid_capped({"info", "--strict", folder.path()}), folder / "stream-1, offset 0",
                   "need over 256 MiB");
}

TEST_F(Limits, Offset) {
    expect_refusal(run_braid({"print", folder.path(), "--offset", "t=-9000000000s"}), "t=-9000000000s",
                   "over 100 years", 2);
}

TEST_F(Limits, StreamCount) {
    CtfSample sample;
    sample.declare("tick", "");
    sample.write(folder.path(), {sample.packet(1, sample.event(0, 1))});
    const auto add_streams = [&](int first, int last) {
        for (int number = first; number <= last; ++number) {
            ASSERT_EQ(link((folder / "stream-0").c_str(), (folder / std::to_string(number)).c_str()), 0);
        }
    };
    add_streams(1, 9'999);
    EXPECT_EQ(split_lines(run_braid_capped({"print", "--format", "jsonl", folder.path()}).output).size(),
              10'000U);
    EXPECT_EQ(
        run({"prlimit", "--nofile=16", build_path("bin/braid"), "info", "--strict", folder.path()}).status,
        0);
    add_streams(10'000, 50'000);
    expect_refusal(run_braid_capped({"print", folder.path()}), folder.path(), "over 50,000 files");
}

TEST_F(Limits, Expressions) {
    print(start + event("u8 n;"), "\7");
    const auto where = [&](const std::string& text) {
        return run_braid_capped({"print", folder.path(), "--where", text});
    };
    expect_refusal(where(std::string(100'000, '(')), "column 102", "nested over 100 deep", 2);
    expect_refusal(where(std::string(100'000, '!')), "column 102", "nested over 100 deep", 2);
    expect_refusal(where("n" + repeated("+n", 50'000)), "column", "over 4,000 terms", 2);
    EXPECT_EQ(split_lines(where(repeated("n == 1# || ", 999) + "n == 7").output).size(), 1U);
}

TEST_F(Limits, AnEndlessPipeThatIsNoTrace) {
    expect_refusal(
        run({"prlimit", "--fsize=1000000", "sh", "-c", "yes | \"$0\" print -", build_path("bin/braid")}),
        "standard input", "is not a trace");
}

TEST_F(Limits, Lttng0Markers) {
    SubBuffer markers({}, false, 2);
    for (unsigned id = 0; id < 10'000; ++id) {
        markers.declare(id, "wide", id == 9'999 ? repeated("%d", 100'000) : "");
    }
    write_file(folder / "metadata_0", markers.bytes(1 << 20));
    expect_refusal(run_braid_capped({"info", folder.path()}), folder.path(), "take over 1.00 MiB");
}

TEST_F(Limits, Lttng0ZerosAreReadInLinearTime) {
    write_file(folder / "metadata_0", SubBuffer({}, false, 0).declare(0, "tick", "").bytes());
    write_file(folder / "demo_0",
               SubBuffer({}, false, 0).text(std::string(3'999'999, '\0')).event(0, 1).bytes(4 << 20));
    EXPECT_NE(run_braid_capped({"info", folder.path()}).output.find("1,000,001"), std::string::npos);
}

TEST_F(Limits, DescriptionsInABinary) {
    std::vector<std::string> fields = {"class"};
    for (int index = 0; index < 100; ++index) {
        fields.insert(fields.end(), {"field", "ebig"});
    }
    write_file(folder / "program",
               binary_with_section(
                   "braid_lttng",
                   description_frame(lttng_record_magic, {'e'}, {"app:tick", "class"}) +
                       description_frame(lttng_record_magic, {'c'}, fields) +
                       description_frame(lttng_record_magic, {'n'}, {"big", std::string(1 << 20, '\0')})));
    expect_refusal(run_braid_capped({"list", folder / "program"}), folder / "program",
                   "expand to over 256 MiB");
}

}  // namespace
}  // namespace braid::test
