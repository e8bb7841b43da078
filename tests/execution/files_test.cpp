// The forms of perf.data that hold instruction trace, and their losses.

#include <linux/perf_event.h>

#include "execution/fixture.hpp"

namespace braid::test {
namespace {

using simulate::ByteWriter;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST_F(InstructionTrace, ReadsEachFormOfFile) {
    const std::string bare = etm4(whole_main);
    const std::string frames = framed(0x10, bare);
    const std::string padding(32, '\0');
    constexpr std::uint64_t ete = 0x5050505050505050;
    const std::pair<const char*, EtmFile> forms[] = {
        {"version 0", started({.version = 0}).trace(frames)},
        {"version 2, with a hardware ID",
         started({.version = 2}).add(21, ByteWriter().u64(0x01)).trace(framed(1, bare))},
        {"TRBE", started({.magic = ete}).trace(bare, 0x100)},
        {"per thread", started({.per_thread = true}).trace(frames)},
        {"no AUX record", started().save(0, frames)},
        {"saved in two parts",
         started().save(0, frames.substr(0, 32)).save(32, frames.substr(32)).announce(0, frames.size())},
        {"two snapshots of it", started()
                                    .announce(64 + frames.size(), 64 + frames.size(), PERF_AUX_FLAG_OVERWRITE)
                                    .save(32, padding + frames)
                                    .save(64, frames + padding)},
        {"threads in the VMID", started({.configuration = 0x8080}).trace_words("vmid:100 " + whole_main)},
        {"IDs from outside a PID namespace", started().trace_words("tid:31337 " + whole_main)},
        {"a kernel that leaves the ID 0", started().trace_words("tid:0 " + whole_main)},
    };
    for (const auto& [name, file] : forms) {
        std::string shown = calls(file);
        if (shown.starts_with("100: # ")) shown.erase(5, 2);
        EXPECT_EQ(shown, main_calls) << name;
        EXPECT_EQ(errors, "") << name;
    }

    // Two sinks may give out the same ID.
    EtmFile sinks = started({.version = 2}).fork(101, true).add(21, ByteWriter().u64(1ULL << 56 | 0xa01));
    sinks.cpu = 1;
    sinks.add(21, ByteWriter().u64(1ULL << 56 | 0xb01)).trace(framed(1, bare));
    EXPECT_THAT(braid("decode", sinks, {"--format", "summary"}).output,
                HasSubstr("sink-b, framing aligned\nsource 0x01 cpu1"));

    const std::string etm3("\0\0\0\0\0\x80\x08\x21\0\x10\0\0\x84", 13);
    EXPECT_THAT(
        braid("decode", started({.magic = 0x3030303030303030, .configuration = 0}).trace(framed(0x10, etm3)),
              {"--format", "summary"})
            .output,
        AllOf(HasSubstr("cpu0, ETMv3"), HasSubstr("no known file")));
    EXPECT_THAT(braid("decode", started({.version = 3}).trace(frames)).errors, HasSubstr("version 3"));
}

TEST_F(InstructionTrace, StartsAfreshAtEachAuxRecord) {
    // The first ends inside a packet, which must not swallow the start of the second.
    const std::string first = etm4("sync on:main E svc:leaf") + "\x9d\x01";
    const std::string second = etm4("sync on:leaf E >main_1 E >leaf E");
    EXPECT_EQ(calls(started()
                        .announce(0, first.size(), 0x100)
                        .announce(first.size(), second.size(), 0x100)
                        .save(0, first + second)),
              main_calls);
    EXPECT_EQ(errors, "");
}

TEST_F(InstructionTrace, PassesOverWhatTheTrbeDriverPads) {
    const std::string bare = etm4(whole_main);
    const std::string aligned = bare + std::string(4096 - bare.size(), '\x70');
    const std::string skipped(256, '\x70');
    const auto ete = [] { return started({.magic = 0x5050505050505050}); };
    const EtmFile files[] = {
        ete().announce(0, bare.size(), 0x100).announce(4096, bare.size(), 0x100).save(0, aligned + bare),
        // perf then pads the padding, with zeros.
        ete()
            .trace(bare, 0x100)
            .announce(4096, bare.size(), 0x100)
            .save(bare.size(), aligned.substr(bare.size()))
            .save(4096, bare + skipped.substr(3)),
        // For an erratum, each record starts with some.
        ete().trace(skipped + bare, 0x100).trace(skipped, 0x100).trace(skipped + bare, 0x100)};
    const Command summary{"--format", "summary", "--strict"};
    const Outcome unpadded = braid("decode", ete().trace(bare, 0x100).trace(bare, 0x100), summary);
    EXPECT_THAT(unpadded.output, Not(HasSubstr("before a synchronisation point")));
    for (const EtmFile& file : files) {
        const Outcome outcome = braid("decode", file, summary);
        EXPECT_EQ(outcome.status, 0);
        EXPECT_EQ(outcome.errors + outcome.output, unpadded.output);
    }
}

TEST_F(InstructionTrace, CountsEachBarrierWhicheverJobMeetsIt) {
    std::string barrier;
    std::string words;
    for (int count = 0; count < 4; ++count) {
        barrier += "\xff\xff\xff\x7f";
    }
    for (int count = 0; count < 500; ++count) {
        words += whole_main + " ";
    }
    const std::string frames = framed(0x10, etm4(words));
    EtmFile file = started();
    for (int count = 0; count < 20; ++count) {
        // One that no trace follows is no break in the next record.
        file.trace(barrier + frames).trace(frames + barrier).trace(frames);
    }
    for (const char* jobs : {"1", "8"}) {
        EXPECT_THAT(braid("decode", file, {"--format", "summary", "-j", jobs}).output,
                    HasSubstr("break in the capture: 20 times"));
    }
}

TEST_F(InstructionTrace, ReadsWhatSimpleperfCompressed) {
    const std::string trace = etm4("sync on:main E svc:leaf on:leaf E >main_1 E >leaf E");
    // A zstd frame of one raw block (RFC 8878, section 3.1.1).
    const std::string frame = std::string("\x28\xb5\x2f\xfd\x20") + static_cast<char>(trace.size()) +
                              static_cast<char>(trace.size() << 3 | 1) +
                              static_cast<char>(trace.size() >> 5) + '\0' + trace;
    EXPECT_EQ(calls(started().announce(0, trace.size(), 0x100).save(0, frame)), main_calls);
    EXPECT_EQ(errors, "");
}

TEST_F(InstructionTrace, SaysWhereTraceWasLost) {
    const std::string rest = framed(0x10, etm4("sync on:leaf_1 E >prints_1 E"));
    EXPECT_EQ(calls(started().trace_words(whole_main).trace(rest, PERF_AUX_FLAG_TRUNCATED)),
              main_calls + " # ?prints(?leaf()) #");

    // The kernel turns tracing off after an overflow, whichever thread or processor comes next.
    const std::string first = etm4("sync on:main E svc:leaf");
    const std::string second = "sync on:leaf E >main_1 E";
    EtmFile full = started().fork(101, true).trace(framed(0x10, first), PERF_AUX_FLAG_TRUNCATED);
    EXPECT_EQ(calls(EtmFile(full).trace_words(second)), "100: # main(leaf()) # ?main(leaf())");
    EXPECT_EQ(calls(EtmFile(full).trace_words("tid:101 " + second)),
              "100: # main(leaf()) #  101: # ?main(leaf())");
    full.cpu = 1;
    EXPECT_EQ(calls(full.trace_words(second)), "100: # main(leaf()) # ?main(leaf())");
    EXPECT_EQ(calls(started().trace(first, 0x100 | PERF_AUX_FLAG_TRUNCATED).trace(etm4(second), 0x100)),
              "100: main(leaf()) # ?main(leaf())");

    // A recorder marks a flush with an empty record, on one of the processors that share a sink.
    EtmFile flushed = started().trace(framed(0x10, first)).announce(0, 0, PERF_AUX_FLAG_TRUNCATED);
    flushed.cpu = 1;
    EXPECT_EQ(calls(flushed.trace_words(second)), "100: main(leaf()) # ?main(leaf())");

    EtmFile cut = started().trace(framed(0x10, etm4(whole_main)) + std::string(64, '\0'));
    cut.bytes.resize(cut.bytes.size() - 40);
    EXPECT_EQ(calls(cut), main_calls);
    EXPECT_THAT(errors, AllOf(HasSubstr("cut short"), HasSubstr("made but not saved")));
    EXPECT_EQ(braid("decode", cut, {"--calls", "--strict"}).status, 1);
}

}  // namespace
}  // namespace braid::test
