#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "support/files.hpp"
#include "support/process.hpp"

namespace braid {
namespace {

std::ptrdiff_t lines_with(const std::string& text, std::string_view part) {
    return std::ranges::count_if(test::split_lines(text),
                                 [&](auto& line) { return line.find(part) != line.npos; });
}

test::Outcome decode_swo(const std::string& name, const char* option = "--jobs=1") {
    return test::run_braid({"decode", test::corpus_path("swo/" + name), "--core", "cortex-m3", option});
}

TEST(DecodeCorpus, SwoCapturesGiveTheirItmMessages) {
    SKIP_WITHOUT_CORPUS();
    for (const char* name : {"itm_only.bin", "etm_itm_tpiu.bin", "trace_example.swo.bin"}) {
        const std::string output = decode_swo(name).output;
        std::string letters;
        for (std::size_t place = 0; (place = output.find("text=\"", place + 1)) != output.npos;) {
            letters += output[place + 6];
        }
        EXPECT_THAT(letters, testing::HasSubstr("Sort")) << name;
        // Every sample lies in the microcontroller's flash memory.
        EXPECT_GT(lines_with(output, "pc_sample"), 300) << name;
        EXPECT_EQ(lines_with(output, "pc_sample"), lines_with(output, "discriminator=2 payload=0x08000"))
            << name;
    }
}

TEST(DecodeCorpus, SwoCapturesGiveTheirEtmPackets) {
    SKIP_WITHOUT_CORPUS();
    for (const auto& [name, packets] :
         {std::pair("trace_example.swo.bin", 664), {"smoothieware.swo.bin", 32'623}}) {
        const auto outcome = decode_swo(name, "--packets");
        EXPECT_EQ(std::ranges::count_if(test::split_lines(outcome.output),
                                        [](auto& line) { return line.substr(9, 2) == "02"; }),
                  packets);
        EXPECT_EQ(outcome.errors, "");
    }
}

TEST(DecodeCorpus, SwoCaptureMayStartAtAnyByte) {
    SKIP_WITHOUT_CORPUS();
    const test::TemporaryFolder folder;
    const std::string whole = test::read_file(test::corpus_path("swo/etm_itm_tpiu.bin"));
    const auto samples_from = [&](std::size_t start) {
        test::write_file(folder / "swo.bin", whole.substr(start, 8000 - start));
        return lines_with(test::run_braid({"decode", folder / "swo.bin", "--core", "cortex-m3"}).output,
                          "discriminator=2 payload=0x08000");
    };
    const auto all = samples_from(0);
    ASSERT_GT(all, 400);
    for (std::size_t start = 1; start < 20; ++start) {
        EXPECT_GE(samples_from(start), all - 20) << start;
    }
}

TEST(DecodeCorpus, BareBuffersGiveThePacketsOfTheirSnapshots) {
    SKIP_WITHOUT_CORPUS();
    const struct {
        const char* snapshot;
        const char* file;
        const char* protocols;
    } cases[] = {{"a57_single_step", "CSTMC_TRACE_FIFO.bin", "etm4"},
                 {"TC2", "cstrace.bin", "etm3,ptm"},
                 {"stm_only-juno", "cstraceitm.bin", "stm"}};
    for (const auto& [snapshot, file, protocols] : cases) {
        const std::string folder = test::corpus_path(std::string("coresight/") + snapshot);
        const auto described = test::run_braid({"decode", folder, "--packets"});
        const auto bare =
            test::run_braid({"decode", folder + "/" + file, "--protocol", protocols, "--packets"});
        EXPECT_GT(lines_with(bare.output, "header="), 8) << snapshot;
        EXPECT_EQ(lines_with(bare.output, "header="), lines_with(described.output, "header=")) << snapshot;
    }
}

TEST(DecodeCorpus, DstreamCaptureGivesItsPackets) {
    SKIP_WITHOUT_CORPUS();
    const std::string folder = test::corpus_path("coresight/a55-test-tpiu");
    const std::string output = test::run_braid({"decode", folder, "--packets"}).output;
    // trc_pkt_lister finds the same four damaged packets.
    EXPECT_EQ(lines_with(output, " bad "), 4);
    EXPECT_GT(lines_with(output, " atoms "), 25'000);
    EXPECT_TRUE(
        output ==
        test::run_braid({"decode", folder + "/DSTREAM_0.bin", "--core", "cortex-a55", "--packets"}).output);
}

TEST(DecodeCorpus, HalfOfTc2SurvivesTwentyRandomBytes) {
    SKIP_WITHOUT_CORPUS();
    const test::TemporaryFolder folder;
    ASSERT_EQ(
        test::run({"cp", "-r", "--no-preserve=mode", test::corpus_path("coresight/TC2/."), folder.path()})
            .status,
        0);
    const std::string sound = test::read_file(folder / "cstrace.bin");
    const auto ranges = [&] {
        return lines_with(test::run_braid({"decode", folder.path()}).output, " range ");
    };
    const auto all = ranges();
    ASSERT_EQ(all, 18'177);
    std::mt19937 random(1);
    for (int trial = 0; trial < 10; ++trial) {
        std::string damaged = sound;
        for (int count = 0; count < 20; ++count) {
            const std::size_t place = random() % damaged.size();
            damaged[place] = static_cast<char>(random());
        }
        test::write_file(folder / "cstrace.bin", damaged);
        EXPECT_GE(ranges(), all / 2) << trial;
    }
}

}  // namespace
}  // namespace braid
