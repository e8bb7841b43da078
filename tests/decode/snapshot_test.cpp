#include <gmock/gmock.h>

#include <map>
#include <regex>

#include "base/bytes.hpp"
#include "coresight/samples.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace braid::coresight::samples {
namespace {

using Files = std::map<std::string, std::string>;

Files tidy_snapshot() {
    return {{"snapshot.ini",
             "[snapshot]\nversion=1.0\n[device_list]\ndevice0=cpu.ini\ndevice1=etm.ini\n[trace]\nmetadata="
             "trace.ini\n"},
            {"cpu.ini",
             "[device]\nname=cpu\nclass=core\ntype=Cortex-A53\n[dump1]\nfile=dumps/"
             "code.bin\naddress=0x1000\noffset=4\n"},
            {"etm.ini",
             "[device]\nname=etm\nclass=trace_source\ntype=ETM4\n[regs]\nTRCCONFIGR(0x4)=0x1\nTRCTRACEIDR(id:"
             "0x10,size:32)=0x12\n"},
            {"trace.ini",
             "[trace_buffers]\nbuffers=one\n[one]\nname=ETB\nfile=etb.bin\nformat=coresight\n"
             "[source_buffers]\netm=ETB\n[core_trace_sources]\ncpu=etm\n"},
            {"dumps/code.bin", "skip" + std::string(as_text(a64_program()))},
            {"etb.bin", std::string(as_text(frame({{0x12, hex(etm4_start + "fe")}})))}};
}

Files edited(Files files, const std::string& pattern, const std::string& replacement) {
    for (auto& [name, text] : files) {
        if (name.ends_with(".ini")) text = std::regex_replace(text, std::regex(pattern), replacement);
    }
    return files;
}

test::Outcome decode_snapshot(const Files& files, test::Command options = {}) {
    const test::TemporaryFolder folder;
    for (const auto& [name, content] : files) {
        test::write_file(folder / name, content);
    }
    options.insert(options.begin(), {"decode", folder.path()});
    return test::run_braid_capped(options);
}

TEST(Snapshots, UntidyOnesDecodeLikeTidyOnes) {
    const std::string expected = decode_snapshot(tidy_snapshot()).output;
    ASSERT_THAT(expected, testing::HasSubstr("12 range 0x1020-0x1028 2 A64 E return"));
    const std::pair<std::string, std::string> edits[] = {
        {"\n", "\r\n"},
        {"\n", "\r"},
        {"\n$", ""},
        {"^\\[", "\xef\xbb\xbf["},
        {"\n", " ; note\n\n# note\n\t"},
        {"=(.*)", " = \"$1\" "},
        {"dumps/", ".\\DUMPS\\"},
        {"file=etb", "file=C:\\Users\\me\\etb"},
        {"version=1.0", "description=" + std::string(5000, 'x')},
        {"address=", "address=0x9999\naddress="},
        {"device1=", "device0="},
        {"Cortex-A53", "Kryo"},
        {"\\[source_buffers\\]\netm=ETB\n", ""},
        {"etm=ETB", "etm(stream:0)=ETB"}};
    for (const auto& [pattern, replacement] : edits) {
        const auto outcome = decode_snapshot(edited(tidy_snapshot(), pattern, replacement));
        EXPECT_EQ(outcome.output, expected) << replacement;
        EXPECT_EQ(outcome.errors, "") << replacement;
    }
    Files shouting = tidy_snapshot();
    for (auto& [name, text] : shouting) {
        if (name.ends_with(".ini")) std::ranges::transform(text, text.begin(), ::toupper);
    }
    EXPECT_EQ(decode_snapshot(shouting, {"--buffer", "etb"}).output, expected);
}

TEST(Snapshots, BuffersMayBeSeveralAndInParts) {
    Files files = edited(edited(tidy_snapshot(), "buffers=one",
                                "buffers=one, two\n[two]\nname=ETR\nfile=a.bin, b.bin\nformat=source_data"),
                         "etm=ETB", "etm=ETB,ETR");
    files["a.bin"] = as_text(hex(etm4_start + "95"));
    files["b.bin"] = as_text(hex("08 f7"));
    EXPECT_THAT(decode_snapshot(files).output,
                testing::ContainsRegex("# buffer ETB.*0x1000-0x1008.*# buffer ETR.*0x1020-0x1028"));
    EXPECT_THAT(decode_snapshot(files, {"--buffer", "ETR"}).output,
                testing::Not(testing::HasSubstr("0x1000-0x1008")));
    EXPECT_THAT(decode_snapshot(files, {"--buffer", "ETF"}).errors,
                testing::HasSubstr("the buffers are ETB, ETR"));
}

TEST(Snapshots, AWrongTraceIdIsNamed) {
    const std::string errors = decode_snapshot(edited(tidy_snapshot(), "=0x12", "=0x14")).errors;
    EXPECT_THAT(errors, testing::HasSubstr(
                            "no trace has ID 0x14, but some has 0x12; check each source's TRCTRACEIDR"));
    EXPECT_THAT(errors, testing::Not(testing::HasSubstr("synchronisation")));
}

TEST(Snapshots, StaleBytesAreNotSources) {
    Files files = tidy_snapshot();
    files["etb.bin"] += as_text(frame({{0x33, hex("12 34 56")}, {0x45, hex("78")}, {0x20, hex(etm4_start)}}));
    const std::string summary = decode_snapshot(files, {"--format", "summary"}).output;
    EXPECT_THAT(summary, testing::HasSubstr("4 bytes under 2 trace IDs never synchronise"));
    EXPECT_THAT(summary, testing::HasSubstr("source 0x20: "));
    EXPECT_THAT(summary, testing::Not(testing::ContainsRegex("source 0x(33|45)")));
}

TEST(Snapshots, ARegisterThatNoSourceHasIsRefused) {
    for (const char* setting : {"ETMCR=0x1000", "itmtcr=1", "TRCDEVARCH=0x47705a13"}) {
        const auto outcome = decode_snapshot(tidy_snapshot(), {"--reg", setting});
        EXPECT_EQ(outcome.status, 2) << setting;
        EXPECT_THAT(outcome.errors, testing::HasSubstr("but this trace is ETMv4"));
    }
    EXPECT_EQ(decode_snapshot(tidy_snapshot(), {"--reg", "trcidr8=0"}).status, 0);
    EXPECT_THAT(test::run_braid({"decode", "-", "--protocol", "ptm", "--reg", "TRCCONFIGR=1"}).errors,
                testing::HasSubstr("a register of ETMv4 and ETE, but this trace is PTM"));
}

TEST(Snapshots, FaultsAreNamed) {
    const struct {
        const char* pattern;
        const char* replacement;
        int status;
        const char* message;
    } cases[] = {{"code.bin", "gone.bin", 0, "gone.bin is missing"},
                 {"offset=4", "offset=4\nspace=S", 0, "no image for the code at 0x1000"},
                 {"offset=4", "offset=4\nlength=8", 0, "no image for the code at 0x1008"},
                 {"offset=4", "offset=4000", 0, "no image"},
                 {"version=1.0", "what", 0, "snapshot.ini:2: skipped a line"},
                 {"0x1000", "1000h", 1, "cpu.ini:7: address must be a number"},
                 {"=0x1\n", "=0x701\n", 1, "conditional non-branch trace"},
                 {"=ETM4", "=Nexus", 1, "unknown type 'Nexus'"},
                 {"etb.bin", "gone.bin", 1, "gone.bin"},
                 {"^\\[snapshot", "\xff\xfe[", 1, "UTF-16"},
                 {"metadata", "other", 1, "describes no trace"}};
    for (const auto& [pattern, replacement, status, message] : cases) {
        const auto outcome = decode_snapshot(edited(tidy_snapshot(), pattern, replacement));
        EXPECT_EQ(outcome.status, status) << message;
        EXPECT_THAT(outcome.errors, testing::HasSubstr(message));
    }
}

std::string numbered(const std::string& before, const std::string& after, int count) {
    std::string all;
    for (; count > 0; --count) {
        all.append(before).append(std::to_string(count)).append(after);
    }
    return all;
}

TEST(Snapshots, RefusesPastEachLimit) {
    const std::array<std::string, 3> additions[] = {
        {"cpu.ini", std::string(16 << 20, '\n'), "limit of 16 MiB"},
        {"cpu.ini", numbered("k", "=0\n", 200'000), "limit of 200,000 lines"},
        {"cpu.ini", numbered("[dump]\nfile=etb.bin\naddress=", "\n", 4096), "limit of 4,096 memory dumps"},
        {"cpu.ini", "file=" + numbered("", "/", 100'000), "is too long"},
        {"etm.ini", "TRCIDR8=1025\n", "speculation depth of 1025, above the limit of 1024"},
        {"snapshot.ini", "[device_list]\n" + numbered("d", "=etm.ini\n", 8192), "limit of 8,192 devices"},
        {"trace.ini", "[trace_buffers]\nbuffers=" + numbered("b", ",", 1024), "limit of 1,024 buffers"},
        {"trace.ini", "[one]\nfile=" + numbered("b", ",", 1025), "limit of 1,024 buffer files"}};
    for (const auto& [name, addition, message] : additions) {
        Files files = tidy_snapshot();
        files[name] += addition;
        const auto outcome = decode_snapshot(files);
        EXPECT_EQ(outcome.status, 1) << message;
        EXPECT_THAT(outcome.errors, testing::HasSubstr(message));
    }
    Files crowded = edited(tidy_snapshot(), "etm=ETB\n", "");
    crowded["snapshot.ini"] += "[device_list]\n" + numbered("d", "=etm.ini\n", 1024);
    EXPECT_THAT(decode_snapshot(crowded).errors, testing::HasSubstr("limit of 1,024 sources"));
}

TEST(Snapshots, DumpsThatEachCoreRepeatsCountOnce) {
    Files files = tidy_snapshot();
    files["cpu.ini"] += numbered("[dump]\nfile=etb.bin\naddress=0x100000", "00\n", 130);
    files["snapshot.ini"] += "[device_list]\n" + numbered("d", "=cpu.ini\n", 32);
    EXPECT_EQ(decode_snapshot(files).output, decode_snapshot(tidy_snapshot()).output);
}

TEST(Snapshots, SlipsAreNamed) {
    const std::array<std::string, 3> slips[] = {
        {"etm=ETB", "etm=EBT", "trace.ini:8: no buffer is named EBT"},
        {"cpu=etm", "cpu0=etm", "trace.ini:10: no device is named cpu0"},
        {"=0x1\n", "=0x100000001\n", "only the low 32 bits of TRCCONFIGR"},
        {"version=1.0\n", numbered("junk", "\n", 13), "more lines are skipped"}};
    for (const auto& [right, wrong, message] : slips) {
        EXPECT_THAT(decode_snapshot(edited(tidy_snapshot(), right, wrong)).errors,
                    testing::HasSubstr(message));
    }
}

TEST(Snapshots, ManyCoresEachWithItsOwnBuffer) {
    constexpr int cores = 512;
    Files files = tidy_snapshot();
    for (int core = 1; core < cores; ++core) {
        const std::string number = std::to_string(core);
        const auto renamed = [&](const std::string& text) {
            return std::regex_replace(text, std::regex("\\b(cpu|etm|one|ETB)\\b"), "$&" + number);
        };
        static const Files tidy = tidy_snapshot();
        for (const std::string name : {"cpu.ini", "etm.ini"}) {
            files[renamed(name)] = renamed(tidy.at(name));
        }
        for (const char* name : {"snapshot.ini", "trace.ini"}) {
            files[name] += renamed(tidy.at(name));
        }
    }
    const auto outcome = decode_snapshot(files);
    EXPECT_EQ(outcome.errors, "");
    EXPECT_EQ(std::ranges::count_if(test::split_lines(outcome.output),
                                    [](const std::string& line) { return line.ends_with(" return"); }),
              cores);
}

}  // namespace
}  // namespace braid::coresight::samples
