#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "clock/sample.hpp"

namespace braid::clock {

using testing::HasSubstr;

TEST(Extension, AWrapOfSeventeenTicks) {
    Extension extension{};
    const std::uint64_t first = extension.extend(32, [] { return 0xFFFFFFF1U; });
    EXPECT_EQ(extension.extend(32, [] { return 0x00000002U; }) - first, 17U);
}

RC_GTEST_PROP(Extension, FollowsAnyWidthThroughAnySteps, (const std::vector<std::uint64_t>& steps)) {
    const unsigned width = *rc::gen::inRange(8U, 57U);
    Extension extension{};
    std::uint64_t truth = 0;
    for (const std::uint64_t step : steps) {
        truth += step % ((std::uint64_t{255} << (width - 8)) + 1);
        RC_ASSERT(extension.extend(width, [&] { return truth; }) == truth);
    }
}

TEST(Extension, OutlastsItsOwnWord) {
    Extension extension{};
    for (std::uint64_t truth = 0; truth < (std::uint64_t{1} << 32) + 100000; truth += 255) {
        if (extension.extend(8, [&] { return truth; }) != truth) FAIL() << truth;
    }
}

TEST(Extension, AReaderHeldUpForManyWrapsReadsAgain) {
    Extension extension{};
    std::uint64_t truth = 0;
    const std::uint64_t read = extension.extend(16, [&] {
        while (truth < 500000) {
            truth += 20000;
            extension.extend(16, [&] { return truth; });
        }
        return truth;
    });
    EXPECT_EQ(read, 500000U);
}

TEST(Conversion, ThirtyYearsAtEighteenGigahertzIsExact) {
    constexpr std::uint64_t seconds = 30ULL * 366 * 86400;
    EXPECT_EQ(to_nanoseconds(seconds * highest_frequency + 18, highest_frequency), seconds * one_second + 1);
    EXPECT_EQ(to_ticks(seconds * one_second + 1, highest_frequency), seconds * highest_frequency + 18);
}

TEST(Disturbance, EachKindIsToldApart) {
    Clock clock;
    ASSERT_EQ(clock.open({}, nullptr, nullptr), nullptr);
    constexpr std::uint64_t start = 1000 * one_second;
    constexpr std::uint64_t later = start + one_second / 10;
    const Sample before{start, start, start, start, start, 20};
    const auto compare = [&](const Sample& now) {
        return compare_samples(clock, one_second, before, before, now);
    };

    EXPECT_EQ(compare({later + 500, later, later + 50000, later + 50000, later + 50000, 20}).reason, nullptr)
        << "NTP's slewing";
    const Disturbance stepped = compare({later, later, later, later, later - 3600 * one_second, 20});
    EXPECT_THAT(stepped.reason, HasSubstr("wall clock"));
    EXPECT_FALSE(stepped.breaks);
    const Disturbance suspended =
        compare({later, later, later, later + 60 * one_second, later + 60 * one_second, 20});
    EXPECT_THAT(suspended.reason, HasSubstr("suspended"));
    EXPECT_TRUE(suspended.breaks);
    EXPECT_TRUE(compare({5, later, later, later, later, 20}).breaks);
    EXPECT_TRUE(compare({later + one_second / 100, later, later, later, later, 20}).breaks);
}

}  // namespace braid::clock
