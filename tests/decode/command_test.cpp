#include <elf.h>
#include <gmock/gmock.h>

#include <sys/stat.h>
#include <chrono>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/bytes.hpp"
#include "coresight/samples.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace braid::coresight::samples {
namespace {

using testing::HasSubstr;
using testing::Not;

/// The A64 sample as a program whose one segment starts 0x1000 before it, with `main` and `shop::leaf()`.
std::string sample_elf(unsigned type, std::uint64_t base) {
    struct {
        Elf64_Ehdr header = {{0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                             0,
                             EM_AARCH64,
                             EV_CURRENT,
                             0,
                             64,
                             120,
                             0,
                             64,
                             56,
                             1,
                             64,
                             4,
                             3};
        Elf64_Phdr segment = {PT_LOAD, PF_R | PF_X, 0, 0, 0, 0x1028, 0x1028, 0x1000};
        Elf64_Shdr sections[4] = {{},
                                  {0, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 0x1000, 0x1000, 0x28},
                                  {0, SHT_SYMTAB, 0, 0, 376, 72, 3, 1, 8, 24},
                                  {0, SHT_STRTAB, 0, 0, 448, 24}};
        Elf64_Sym symbols[3] = {{}, {1, 0x12, 0, 1, 0x1000, 0x20}, {6, 0x12, 0, 1, 0x1020, 8}};
        char names[24] = "\0main\0_ZN4shop4leafEv";
    } file;
    file.header.e_type = type;
    file.segment.p_vaddr = base;
    file.sections[1].sh_addr += base;
    file.symbols[1].st_value += base;
    file.symbols[2].st_value += base;
    std::string bytes(reinterpret_cast<const char*>(&file), sizeof file);
    bytes.resize(0x1000);
    return bytes += as_text(a64_program());
}

class DecodeCommand : public testing::Test {
protected:
    std::string save(const std::string& name, std::string_view content) const {
        test::write_file(folder_ / name, content);
        return folder_ / name;
    }
    std::string save(const std::string& name, const Data& content) const {
        return save(name, as_text(content));
    }

    /// Decodes ETMv4 against the raw A64 sample.
    test::Outcome decode_bare(const Data& capture, test::Command options = {}) const {
        options.insert(options.begin(), {"decode", save("etb.bin", capture), "--protocol", "etm4", "--image",
                                         dump_ + "@0x1000"});
        return test::run_braid(options);
    }

    test::TemporaryFolder folder_;
    std::string dump_ = save("code.bin", a64_program());
    Data trace_ = hex(etm4_start + "fe 95 0a f7");
};

TEST_F(DecodeCommand, NamesFunctionsOfAnElfAtItsLoadBase) {
    const std::string capture =
        save("etb.bin", frame({{0x12, hex(long_sync + "01 00 85 00 08 37 dd aa aa 00 00 30 fe")}}));
    for (const std::string& image : {save("pie@1.elf", sample_elf(ET_DYN, 0)) + "@0xaaaadd370000",
                                     save("fixed@1.elf", sample_elf(ET_EXEC, 0xaaaadd370000))}) {
        const auto outcome = test::run_braid(
            {"decode", capture, "--protocol", "etm4", "--core", "Cortex-A57", "--image", image});
        EXPECT_EQ(outcome.output,
                  "00000001 12 no_sync reason=\"start of trace\"\n"
                  "00000010 12 context isa=A64 el=0 security=non_secure\n"
                  "0000001a 12 range 0xaaaadd371000-0xaaaadd371008 2 A64 N branch in main\n"
                  "0000001a 12 range 0xaaaadd371008-0xaaaadd37100c 1 A64 E call in main+0x8\n"
                  "0000001a 12 range 0xaaaadd371020-0xaaaadd371028 2 A64 E return in shop::leaf()\n"
                  "00000020 12 end_of_trace\n");
        EXPECT_EQ(outcome.errors, "");
    }
}

TEST_F(DecodeCommand, WritesEachFormat) {
    EXPECT_THAT(
        decode_bare(trace_, {"--format", "opencsd", "--id", "0x10"}).output,
        HasSubstr(
            "Idx:24; ID:10; OCSD_GEN_TRC_ELEM_INSTR_RANGE(exec range=0x1020:[0x1028] num_i(2) last_sz(4) "
            "(ISA=A64) E iBR A64:ret )\nIdx:27; ID:10; OCSD_GEN_TRC_ELEM_ADDR_NACC( 0x1028; Memspace "
            "[0x2:EL1N] )\n"));
    EXPECT_THAT(
        decode_bare(trace_, {"--format", "jsonl"}).output,
        HasSubstr(R"({"name":"range","source":0,"offset":24,"fields":{"start":"0x1000","end":"0x1008",)"
                  R"("instructions":2,"isa":"A64","last":"branch","taken":false}})"));
    EXPECT_THAT(decode_bare(trace_, {"--packets"}).output,
                HasSubstr("00000018 00 atoms header=0xfe atoms=NEE\n"));
    EXPECT_THAT(decode_bare(trace_, {"--format", "summary"}).output,
                testing::EndsWith("source 0x00, ETMv4\n"
                                  "  bytes                     28\n"
                                  "  packets                    6\n"
                                  "  ranges                     3\n"
                                  "  instructions               5\n"
                                  "  exceptions                 0\n"
                                  "  not decoded\n"
                                  "    no image for 0x1028: once\n"));
}

TEST_F(DecodeCommand, JsonIsValidForEveryProtocol) {
    const std::string capture = save("mixed.bin", random_capture(300, 3).bytes);
    for (const char* depth : {"--jobs=1", "--packets"}) {
        const auto outcome = test::run_braid({"decode", capture, "--protocol", "etm4,etm3,ptm,stm,itm",
                                              "--format", "jsonl", "--image", dump_ + "@0x1000", depth});
        std::set<int> sources;
        for (const std::string& line : test::split_lines(outcome.output)) {
            sources.insert(nlohmann::json::parse(line).at("source").get<int>());
        }
        EXPECT_EQ(sources.size(), 9U);
    }
}

TEST_F(DecodeCommand, FindsTheFramingAndTheIds) {
    std::mt19937 random(4);
    const Data trace = random_trace(config(Protocol::etm4), 3000, random);
    const Data frames = frame({{0x10, trace}, {0x2a, trace}});
    Data port;
    for (std::size_t place = 0; place < frames.size(); ++place) {
        if (place % 64 == 0) port.insert(port.end(), {0xff, 0xff, 0xff, 0x7f, 0xff, 0x7f});
        port.push_back(frames[place]);
    }
    EXPECT_THAT(decode_bare(trace, {"--format", "summary"}).output, HasSubstr("framing none"));
    EXPECT_THAT(decode_bare(port, {"--format", "summary"}).output, HasSubstr("framing tpiu"));
    EXPECT_THAT(decode_bare(frames, {"--format", "summary"}).output,
                AllOf(HasSubstr("framing aligned"), HasSubstr("source 0x10, ETMv4"),
                      HasSubstr("source 0x2a, ETMv4")));
    EXPECT_THAT(decode_bare(frames, {"--format", "summary", "--id", "42"}).output,
                AllOf(Not(HasSubstr("source 0x10")), HasSubstr("source 0x2a, ETMv4")));
}

TEST_F(DecodeCommand, FindsRegistersThatTheDefaultsMisread) {
    const struct {
        const char* core;
        std::string period;
        std::string setting;
    } cases[] = {{"cortex-a57", etm4_start + "81 70 05 00 00 00 f7 ", "TRCIDR2=0x1088"},
                 {"cortex-a55", etm4_start + "81 70 05 9a 00 08 00 00 f7 ", "TRCIDR2=0x20000488"},
                 {"cortex-a7", short_sync + "70 05 21 01 20 00 00 a4 04 09 84 ", "ETMCR=0x1000"},
                 {"cortex-a15", short_sync + "08 01 20 00 00 21 10 8a 11 10 ", "ETMCR=0x20001000"},
                 {"cortex-a15", short_sync + "08 01 20 00 00 21 07 00 00 00 8c ", "ETMCR=0x2000c000"}};
    for (const auto& [core, period, setting] : cases) {
        const std::string twice = period + period;
        const std::string capture = save("etb.bin", frame({{0x10, hex(twice + twice)}}));
        const auto found = test::run_braid({"decode", capture, "--core", core, "--packets"});
        const auto given =
            test::run_braid({"decode", capture, "--core", core, "--packets", "--reg", setting});
        EXPECT_THAT(found.errors, HasSubstr("read with " + setting + ";"));
        EXPECT_EQ(found.output, given.output);
        EXPECT_EQ(given.errors, "");
    }
    const Data wide_vmid = hex(cases[0].period);
    EXPECT_THAT(decode_bare(wide_vmid, {"--reg", "TRCIDR2=0x488"}).errors, HasSubstr("bad packet"));
    const Data mostly_sound = hex(etm4_start + etm4_start + cases[0].period);
    EXPECT_THAT(decode_bare(mostly_sound).errors, HasSubstr("bad packet"));
}

TEST_F(DecodeCommand, ReadsInstrumentationWithoutRegisters) {
    const std::string capture = save("trbe.bin", hex(etm4_start + "f6 09 01 07 00 00 00 00 00 00 00"));
    EXPECT_THAT(test::run_braid({"decode", capture, "--protocol", "ete"}).output,
                HasSubstr("instrumentation"));
}

TEST_F(DecodeCommand, TellsBareItmFromFramesDespiteSomeDamage) {
    std::mt19937 random(6);
    for (const std::size_t size : {250, 3000}) {
        Data trace = random_trace(config(Protocol::itm), size, random);
        trace.insert(trace.begin(), size / 100 + 1, 0x04);
        for (const auto& [capture, framing] :
             {std::pair(trace, "framing none"), {frame({{1, trace}}), "source 0x01, ITM"}}) {
            const auto outcome = test::run_braid(
                {"decode", save("swo.bin", capture), "--protocol", "itm", "--format", "summary"});
            EXPECT_THAT(outcome.output, HasSubstr(framing)) << size;
        }
    }
}

TEST_F(DecodeCommand, JobsChangeNothing) {
    std::mt19937 random(5);
    const Data trace = random_trace(config(Protocol::etm4), 60'000, random);
    const auto one = decode_bare(trace, {"--jobs", "1"});
    const auto three = decode_bare(trace, {"--jobs", "3"});
    EXPECT_GT(one.output.size(), 500'000U);
    EXPECT_TRUE(one.output == three.output);
    EXPECT_EQ(one.errors, three.errors);
}

TEST_F(DecodeCommand, ReportsDamageAndGoesOn) {
    const Data damaged = hex(etm4_start + "f6 08 " + etm4_start + "f7");
    const auto outcome = decode_bare(damaged, {"--framing", "none"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.errors, HasSubstr("etb.bin: offset 0x19: source 0x00: bad packet"));
    EXPECT_THAT(outcome.output, HasSubstr("0x1000-0x1008 2 A64 E"));
    EXPECT_EQ(decode_bare(damaged, {"--strict"}).status, 1);
    EXPECT_EQ(decode_bare(Data(100, 0x55), {"--strict"}).status, 1);
    EXPECT_EQ(decode_bare(trace_, {"--strict"}).status, 0);
    EXPECT_THAT(decode_bare(Data(100, 0x55)).errors, HasSubstr("no synchronisation point"));
    EXPECT_THAT(decode_bare(hex(etm4_start + "d8")).errors,
                HasSubstr("the image differs from the code that ran: once"));
}

TEST_F(DecodeCommand, SaysThatAnUnconditionalBranchWasNotTaken) {
    EXPECT_THAT(
        decode_bare(hex(etm4_start + "d8")).errors,
        HasSubstr(
            "an unconditional branch was not taken, so the image differs from the code that ran: once"));
    EXPECT_THAT(decode_bare(trace_).errors, Not(HasSubstr("differs")));
}

TEST_F(DecodeCommand, SaysThatEtm3JumpsWhereTheImageDoesNot) {
    // Two instructions and a branch back, 99,999 times before the last. It is long enough to be cut into
    // chunks.
    const Data round = hex("88 01");
    Data trace;
    for (unsigned index = 0; index < 100'000; ++index) {
        const Data sync = hex(index % 1000 == 0 ? short_sync : "");
        const Data start = hex(index == 0 ? "08 21 01 20 00 00" : "");
        for (const Data* part : {&sync, &start, &round}) {
            trace.insert(trace.end(), part->begin(), part->end());
        }
    }
    const auto warnings = [&](const Data& code, const char* jobs) {
        return test::run_braid({"decode", save("etb.bin", trace), "--protocol", "etm3", "--framing", "none",
                                "--reg", "ETMCR=0", "--image", save("t32.bin", code) + "@0x2000", "--format",
                                "jsonl", "--jobs", jobs})
            .errors;
    };
    for (const char* jobs : {"1", "2"}) {
        EXPECT_THAT(warnings(Data(64), jobs),
                    HasSubstr("the trace jumps where the image has no taken branch, so the image differs "
                              "from the code that ran: 99,999 times"));
        EXPECT_EQ(warnings(hex("00 bf 70 47"), jobs), "");
    }
}

TEST_F(DecodeCommand, PrintsALiveStreamBeforeItEnds) {
    const std::string pipe = folder_ / "pipe";
    ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    test::Process process(
        {"sh", "-c", "exec \"$0\" decode - --protocol itm <\"$1\"", test::build_path("bin/braid"), pipe});
    std::ofstream writer(pipe);
    for (const std::string letter : {"h", "i"}) {
        writer << '\x01' << letter << std::flush;
        for (int tries = 0; tries < 3000 && process.output_so_far().find('"' + letter) == std::string::npos;
             ++tries) {
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
        EXPECT_THAT(process.output_so_far(), HasSubstr("text=\"" + letter));
    }
    writer.close();
    EXPECT_EQ(process.wait().status, 0);
}

TEST_F(DecodeCommand, SaysWhatIsWrongWithARequest) {
    const struct {
        test::Command options;
        int status;
        const char* message;
    } cases[] = {{{"--core", "cortex-z1"}, 2, "cortex-a57"},
                 {{"--protocol", "pt"}, 2, "unknown protocol"},
                 {{"--reg", "TRCFOO=1"}, 2, "TRCCONFIGR"},
                 {{"--reg", "TRCIDR2"}, 2, "32-bit value"},
                 {{"--reg", "trcconfigr=0x30007"}, 1, "data trace is not supported"},
                 {{"--id", "200"}, 2, "0 to 0x7f"},
                 {{"--image", dump_}, 2, "@ADDRESS"},
                 {{"--image", dump_ + "@ffff"}, 2, "0x400000"},
                 {{"--image", dump_ + "@400000"}, 2, "hexadecimal with 0x"},
                 {{"--image", save("pie.elf", sample_elf(ET_DYN, 0))}, 2, "load base"},
                 {{"--image", folder_ / "absent@0"}, 1, "No such file"},
                 {{"--packets", "--format", "opencsd"}, 2, "no packets"}};
    for (const auto& [options, status, message] : cases) {
        const auto outcome = decode_bare(trace_, options);
        EXPECT_EQ(outcome.status, status) << message;
        EXPECT_THAT(outcome.errors, HasSubstr(message));
    }
    EXPECT_THAT(test::run_braid({"decode", dump_}).errors, HasSubstr("--protocol"));
}

TEST_F(DecodeCommand, DoesNotTakeAStreamedPerfDataForABuffer) {
    const std::string stream = "PERFILE2" + std::string(as_text(trace_));
    for (const char* view : {"--strict", "--calls"}) {
        const auto outcome = test::run_braid({"decode", "-", "--protocol", "etm4", view}, stream);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_EQ(outcome.output, "");
        EXPECT_THAT(outcome.errors, HasSubstr("standard input holds a perf.data"));
    }
    EXPECT_THAT(test::run_braid({"decode", "-"}, stream).errors,
                HasSubstr("standard input is neither a perf.data file"));
}

TEST_F(DecodeCommand, TheExampleProgramPrintsRanges) {
    const auto outcome = test::run({test::build_path("examples/decode/example-decode"),
                                    save("etb.bin", frame({{0x10, trace_}})), dump_, "0x1000"});
    EXPECT_EQ(outcome.output, "10: 1000-1008\n10: 1008-100c call\n10: 1020-1028\n10: no code at 1028\n");
}

}  // namespace
}  // namespace braid::coresight::samples
