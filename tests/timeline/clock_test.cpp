#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "timeline/alignment.hpp"

namespace braid::timeline {
namespace {

using Quality = Alignment::Quality;

constexpr Time second = 1'000'000'000;
constexpr Time booted = 1'700'000'000 * second;

TEST(ClockMap, InterpolatesToTheNanosecondAtEpochTimes) {
    const std::vector<ClockSample> samples = {{5 * second, booted},
                                              {6 * second, booted + second + 333},
                                              {3606 * second, booted + 3601 * second - 7'000'001}};
    const ClockMap map(samples);
    std::mt19937_64 random(3);
    for (int round = 0; round < 1000; ++round) {
        const ClockSample& low = samples[round % 2];
        const ClockSample& high = samples[round % 2 + 1];
        const auto into = static_cast<Time>(random() % (high.from - low.from));
        const auto exact =
            static_cast<Time>(low.to + __int128_t{into} * (high.to - low.to) / (high.from - low.from));
        ASSERT_LE(std::abs(map(low.from + into) - exact), 1);
        ASSERT_LE(std::abs(map.inverse()(exact) - low.from - into), 1);
    }
}

TEST(ClockMap, ContinuesPastItsSamplesAndIgnoresThoseThatStepBack) {
    const ClockMap map({{100, 1000}, {150, 900}, {200, 1200}});
    EXPECT_EQ(map(0), 800);
    EXPECT_EQ(map(150), 1100);
    EXPECT_EQ(map(300), 1400);
    EXPECT_EQ(map(no_time), no_time);
    EXPECT_EQ(map.then(ClockMap({ClockSample{0, 5}}))(150), 1105);
}

SourceClock on_clock(ClockId id, const std::string& host, std::vector<ClockLink> links = {},
                     const std::string& boot = "") {
    return {.path = "trace", .clock = {id, "", std::move(links), host, boot, "use -k"}};
}

SourceClock sampled_recording() {
    return on_clock(
        ClockId::realtime, "a",
        {{ClockId::monotonic, {{booted + second, second}, {booted + 3 * second + 200, 3 * second}}, 40}},
        "boot");
}

ClockLink wall_clock_from(Time boot_time) {
    return {ClockId::realtime, {{0, boot_time}}};
}

SourceClock lttng_trace(const std::string& host, Time offset, const std::string& boot) {
    return on_clock(ClockId::realtime, host, {{ClockId::monotonic, {{offset, 0}}}}, boot);
}

TEST(Alignment, FollowsWhatTheSourcesKnow) {
    const struct {
        const char* name;
        SourceClock anchor;
        SourceClock source;
        Time time;
        Time aligned;
        Quality quality;
        bool warns;
    } cases[] = {
        {"perf on a sampled clock", sampled_recording(),
         on_clock(ClockId::monotonic, "a", {wall_clock_from(booted)}), 2 * second, booted + 2 * second + 100,
         Quality::estimated, false},
        {"nothing confirms the boot", sampled_recording(), on_clock(ClockId::monotonic, ""), 2 * second,
         booted + 2 * second + 100, Quality::estimated, true},
        {"another boot goes by the wall clock", sampled_recording(),
         on_clock(ClockId::monotonic, "a", {wall_clock_from(booted + 900 * second)}), second,
         booted + 901 * second, Quality::estimated, false},
        {"another host", sampled_recording(), on_clock(ClockId::monotonic, "b"), 7, 7, Quality::unknown,
         true},
        {"perf's default clock", sampled_recording(), on_clock(ClockId::scheduler, "a"), 7, 7,
         Quality::unknown, true},
        {"LTTng in a container", sampled_recording(), lttng_trace("b", booted + 5000, "boot"),
         booted + 5000 + 2 * second, booted + 2 * second + 100, Quality::estimated, false},
        {"LTTng with itself", lttng_trace("a", booted, "x"), lttng_trace("a", booted, "x"), 7, 7,
         Quality::exact, false},
        {"LTTng on two hosts", lttng_trace("a", booted, "x"), lttng_trace("b", 9, "y"), 7, 7,
         Quality::unknown, true},
        {"the scheduler's clock of unknown hosts", on_clock(ClockId::scheduler, "a"),
         on_clock(ClockId::scheduler, ""), 7, 7, Quality::unknown, true},
    };
    for (const auto& test : cases) {
        SCOPED_TRACE(test.name);
        const std::vector<Alignment> found = align_clocks({test.anchor, test.source});
        EXPECT_TRUE(found[0].map.is_identity());
        EXPECT_EQ(found[1].map(test.time), test.aligned);
        EXPECT_EQ(found[1].quality, test.quality);
        EXPECT_EQ(!found[1].warning.empty(), test.warns);
    }
}

TEST(Alignment, CrossesASourceThatKnowsTwoClocks) {
    const SourceClock bridge = on_clock(ClockId::boottime, "a", {{ClockId::monotonic, {{50, 0}}, 2}});
    const auto found = align_clocks({on_clock(ClockId::boottime, "a"), bridge, sampled_recording()});
    EXPECT_EQ(found[0].map(second + 50), booted + second);
    EXPECT_EQ(found[0].quality, Quality::estimated);
    EXPECT_EQ(found[0].bound, 42);
}

TEST(Alignment, FollowsAChainOfOverlappingRecordings) {
    std::vector<SourceClock> sources;
    sources.reserve(100);
    for (Time index = 0; index < 100; ++index) {
        // Each one's own times are a further second off.
        sources.push_back(on_clock(ClockId::realtime, "a",
                                   {{ClockId::monotonic,
                                     {{booted + index * second + index * 1000, index * 1000},
                                      {booted + index * second + index * 1000 + 1500, index * 1000 + 1500}}}},
                                   "boot"));
    }
    std::ranges::reverse(sources.begin() + 1, sources.end());
    const std::vector<Alignment> found = align_clocks(sources);
    EXPECT_EQ(found[1].explanation, "through CLOCK_MONOTONIC");
    EXPECT_EQ(found[1].map(booted + 99 * second + 99'700), booted + 99'700);
}

}  // namespace
}  // namespace braid::timeline
