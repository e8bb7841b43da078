// The limits on a perf.data, and on the instruction trace in it.

#include <gmock/gmock.h>
#include <linux/perf_event.h>

#include "capture.hpp"
#include "formats/perf/writer.hpp"
#include "formats/tracepoint/zstd_bomb.hpp"

namespace braid::test {
namespace {

using testing::HasSubstr;

void expect_refusal(const std::string& content, const std::string& reason) {
    const Outcome outcome = run_braid_capped({"info", "-", "--strict"}, content);
    EXPECT_EQ(outcome.status, 1) << reason;
    EXPECT_THAT(outcome.errors, HasSubstr(reason));
}

/// For the limits that lie above the usual cap.
Outcome run_braid_with_more_memory(const std::string& verb, const std::string& content) {
    return run(
        {"prlimit", "--data=" + std::to_string(5ULL << 29), "--cpu=30", build_path("bin/braid"), verb, "-"},
        content);
}

Outcome summarise_calls(const EtmFile& file) {
    const TemporaryFolder folder;
    write_file(folder / "perf.data", file.bytes);
    return run_braid_capped({"decode", folder / "perf.data", "--calls", "--format", "summary"});
}

#if defined(__SANITIZE_ADDRESS__)
constexpr bool can_cap_memory = false;
#elif defined(__has_feature)
constexpr bool can_cap_memory = !__has_feature(address_sanitizer);
#else
constexpr bool can_cap_memory = true;
#endif

TEST(PerfLimits, EventsAndTheirIds) {
    const PerfWriter many({}, std::vector<PerfWriter::Event>(16385));
    expect_refusal(many.file(), "limit of 16384 events");

    // Every event claims the whole file as its IDs.
    std::string file = PerfWriter({}, std::vector<PerfWriter::Event>(2000)).file();
    for (std::size_t index = 0; index < 2000; ++index) {
        file.replace(104 + 8 * 2000 + 144 * index + 128, 16, ByteWriter().u64(0).u64(file.size()).bytes());
    }
    expect_refusal(file, "limit of 16777216 event IDs");
}

TEST(PerfLimits, WhatIsKeptOfCompressedData) {
    const std::string reason = "limit of 64 MiB plus 100 times its size; record it without -z";
    EtmFile pieces({});
    for (int count = 0; count < 20; ++count) {
        pieces.save(0, zstd_bomb(30, 1));
    }
    expect_refusal(pieces.bytes, reason);
    expect_refusal(EtmFile({}).save(0, zstd_bomb(4096, 1)).bytes, reason);

    PerfWriter features({}, {{}});
    for (int count = 0; count < 100; ++count) {
        features.record(80, 0, ByteWriter().u64(200).padded("", 60'000).bytes());
    }
    const std::string frame = features.compress(81, 60'000).records;
    for (int count = 0; count < 100; ++count) {
        features.records += frame;
    }
    expect_refusal(features.pipe(), reason);
}

TEST(PerfLimits, CompressedRecordsThatWaitForAnEarlierOne) {
    if (!can_cap_memory) GTEST_SKIP() << "the address sanitizer takes too much memory";
    PerfWriter writer({}, {{}});
    for (int count = 0; count < 128; ++count) {
        writer.sample({2000}, std::string(64'000, '\0'));
    }
    const std::string frame = writer.compress(81, 60'000).records;
    for (int count = 1; count < 256; ++count) {
        writer.records += frame;
    }
    const Outcome outcome = run_braid_with_more_memory("info", writer.sample({1000}, "").pipe());
    EXPECT_THAT(outcome.errors, HasSubstr("limit of 1024 MiB of compressed records"));
    EXPECT_THAT(outcome.output, testing::ContainsRegex("32,?769"));
}

TEST(PerfLimits, MappingsThatForksCopy) {
    if (!can_cap_memory) GTEST_SKIP() << "the address sanitizer takes too much memory";
    PerfWriter writer({}, {{}});
    for (std::uint64_t number = 100; number < 10'000; ++number) {
        writer.sideband(
            PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, {1},
            ByteWriter().u32(40).u32(40).u64(number << 12).u64(1).u64(0).string("//anon").bytes());
        writer.sideband(PERF_RECORD_FORK, 0, {2},
                        ByteWriter().u32(number).u32(40).u32(number).u32(40).u64(0).bytes());
        // A child shares its parent's until it maps something itself.
        writer.sideband(PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, {2},
                        ByteWriter().u32(number).u32(number).u64(1).u64(1).u64(0).string("//anon").bytes());
    }
    writer.sample({3}, "");
    const Outcome outcome = run_braid_with_more_memory("print", writer.pipe());
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.errors, HasSubstr("limit of 8388608 mappings"));
}

TEST(FlowLimits, ProcessorsAndAnnouncements) {
    EtmFile processors({.version = 2});
    for (processors.cpu = 0; processors.cpu <= 4096; ++processors.cpu) {
        processors.add(21, ByteWriter().u64(1));
    }
    expect_refusal(processors.bytes, "limit of 4096 processors");

    EtmFile repeated({});
    for (int count = 0; count < 5000; ++count) {
        repeated.save(8 * count, "12345678").announce(0, 8 * 5000);
    }
    expect_refusal(repeated.bytes, "announce the same bytes more than the limit of 4 times");
}

TEST(FlowLimits, PiecesThatOverlapInTime) {
    if (!has_flow_programs()) GTEST_SKIP() << "needs aarch64-linux-gnu-gcc";
    EtmFile file = EtmFile({.configuration = 0x840, .timestamp_source = 1}).start();
    file.add(79, ByteWriter().u64(0).u64(1).u64(0));
    for (int count = 0; count < 6000; ++count) {
        file.trace_words(count % 2 ? "sync on:leaf time:5 E" : "sync on:leaf time:6 E");
    }
    const Outcome outcome = summarise_calls(file);
    EXPECT_THAT(outcome.errors, HasSubstr("limit of 4096 pieces"));
    EXPECT_THAT(outcome.output, testing::ContainsRegex(" 6,?000 .*leaf"));
}

TEST(FlowLimits, DepthOfCalls) {
    if (!has_flow_programs()) GTEST_SKIP() << "needs aarch64-linux-gnu-gcc";
    std::string words = "sync on:unwound ";
    for (int count = 0; count < 70'000; ++count) {
        words += "NE";
    }
    const Outcome outcome = summarise_calls(EtmFile({}).start().trace_words(words));
    EXPECT_THAT(outcome.errors, HasSubstr("calls nest more than the limit of 65536 deep"));
    EXPECT_THAT(outcome.output, testing::ContainsRegex(" 70,?000 .*unwound"));
}

}  // namespace
}  // namespace braid::test
