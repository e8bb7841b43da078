#include <gmock/gmock.h>

#include <random>

#include "base/error.hpp"
#include "support/files.hpp"
#include "view/picture.hpp"

// The tree of summaries, against a plain list of the same items.

namespace braid::view {

using namespace store;
namespace {

constexpr std::uint32_t rare_name = 99;

/// The parameter says whether times sometimes step back.
class RandomLane : public testing::TestWithParam<bool> {
protected:
    RandomLane() {
        for (std::uint32_t name = 0; name <= rare_name; ++name) {
            index_.names.push_back({name == rare_name ? "Needle" : "hay", 1});
        }
        Time time = -1000;
        for (int count = 0; count < 20'011; ++count) {
            const Time begin = time + scattered() - (GetParam() && count % 700 == 0 ? 50'000 : 0);
            time = begin + scattered();
            const std::uint32_t name = random_() % 1500 == 0 ? rare_name : random_() % rare_name;
            items_.push_back(
                {begin, time, make_label(name, random_() % 16), random_() % 2, random_() % 2 * random_()});
            lane_.append(items_.back(), index_.segments);
        }
    }

    Time scattered() { return random_() % (Time{1} << random_() % (random_() % 200 == 0 ? 20 : 6)); }

    Window random_window() {
        const Time from = items_[random_() % items_.size()].end + scattered();
        const Time length = random_() % (Time{4} << random_() % 24);
        return {from, from + length, length / 100};
    }

    std::mt19937_64 random_{1};
    Index index_;
    Lane& lane_ = index_.tracks.emplace_back().lanes.emplace_back();
    std::vector<Item> items_;
};

auto numbers_of(const Item& item) {
    return std::tuple(item.begin, item.end, item.value, item.first, item.second);
}

TEST_P(RandomLane, KeepsEveryItem) {
    for (std::size_t number = 0; number < items_.size(); ++number) {
        ASSERT_EQ(numbers_of(lane_.at(number)), numbers_of(items_[number]));
    }
    for (int round = 0; round < 50; ++round) {
        const Window window = random_window();
        Cursor cursor(lane_, window.from, window.to);
        for (const Item& item : items_) {
            if (item.end < window.from || item.begin > window.to) continue;
            ASSERT_TRUE(cursor.get());
            ASSERT_EQ(numbers_of(*cursor.get()), numbers_of(item));
            cursor.advance();
        }
        ASSERT_FALSE(cursor.get());
    }
}

TEST_P(RandomLane, DrawsEachItemOnceAndHidesNoMatch) {
    const Wanted wanted(index_, "needle");
    for (int round = 0; round < 100; ++round) {
        const Window window = random_window();
        std::vector<double> out;
        draw_lane(lane_, window, wanted.on(index_.tracks[0]), out);
        ASSERT_EQ(out.size(), 1 + 5 * out[0]);
        if (!GetParam()) {
            EXPECT_LE(out[0], 420);
        }
        auto next = items_.begin();
        const auto skip_to_window = [&] {
            while (next != items_.end() && (next->end < window.from || next->begin > window.to))
                ++next;
        };
        for (std::size_t at = 1; at < out.size(); at += 5) {
            skip_to_window();
            const std::span run(next, static_cast<std::size_t>(out[at + 2]));
            next += std::ssize(run);
            ASSERT_EQ(out[at], std::ranges::min(run, {}, &Item::begin).begin);
            ASSERT_EQ(out[at + 1], std::ranges::max(run, {}, &Item::end).end);
            ASSERT_TRUE(run.size() == 1 || out[at + 1] - out[at] <= window.resolution);
            auto shown =
                std::ranges::find(run, rare_name, [](const Item& item) { return name_of(item.value); });
            if (shown == run.end()) shown = std::ranges::max_element(run, {}, &Item::duration);
            ASSERT_EQ(out[at + 3], &*shown - items_.data());
            ASSERT_EQ(out[at + 4], shown->value);
        }
        skip_to_window();
        ASSERT_EQ(next, items_.end());
    }
}

TEST_P(RandomLane, SearchVisitsEveryMatchInOrderAndGoesRound) {
    index_.tracks.emplace_back().lanes.push_back(lane_);
    std::vector<Place> places;
    for (std::size_t number = 0; number < 2 * items_.size(); ++number) {
        const Item& item = items_[number / 2];
        if (name_of(item.value) == rare_name) places.push_back({item.begin, number % 2, 0, number / 2});
    }
    std::ranges::sort(places);
    ASSERT_GT(places.size(), 10U);
    const Wanted wanted(index_, "EEDL");
    for (std::size_t index = 0; index < places.size(); ++index) {
        const Place& later = places[(index + 1) % places.size()];
        EXPECT_EQ(find_match(index_, wanted, places[index], false), later);
        EXPECT_EQ(find_match(index_, wanted, later, true), places[index]);
    }
}

INSTANTIATE_TEST_SUITE_P(View, RandomLane, testing::Bool());

TEST(CounterLane, KeepsSpikesAndTheReadingBeforeTheWindow) {
    Segments segments;
    Lane lane(true);
    for (Time time = 0; time < 10'000; ++time) {
        const double value = time == 7000 ? 1e9 : time == 7001 ? std::nan("") : -0.5 * time;
        lane.append({10 * time, 10 * time, std::bit_cast<std::uint64_t>(value)}, segments);
    }
    std::vector<double> out;
    draw_lane(lane, {51'201, 51'209, 0}, {}, out);
    EXPECT_THAT(out, testing::ElementsAre(1, 51'200, 51'200, 1, 5120, -2560, -2560, -2560));
    out.clear();
    draw_lane(lane, {0, 100'000, 100'000}, {}, out);
    EXPECT_THAT(out, testing::ElementsAre(1, 0, 99'990, 10'000, 9999, -4999.5, -4999.5, 1e9));
}

TEST(IndexStore, GoesOnInAFileOrSaysWhyNot) {
    const test::TemporaryFolder folder;
    Segments segments(0);
    setenv("TMPDIR", (folder / "missing").c_str(), 1);
    EXPECT_THAT([&] { segments.keep("x", 1); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("missing (TMPDIR)")));
    unsetenv("TMPDIR");
    std::vector<const void*> copies;
    for (char letter = 'a'; letter < 'u'; ++letter) {
        copies.push_back(segments.keep(std::string(1 << 20, letter).data(), 1 << 20));
    }
    for (char letter = 'a'; const void* copy : copies) {
        EXPECT_TRUE(std::string_view(static_cast<const char*>(copy), 1 << 20) ==
                    std::string(1 << 20, letter++));
    }
}

}  // namespace
}  // namespace braid::view
