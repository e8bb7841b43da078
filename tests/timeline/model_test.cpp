#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "timeline/batch.hpp"
#include "timeline/merge.hpp"
#include "timeline/printf.hpp"

namespace braid::timeline {
namespace {

TEST(BitFields, MatchReadingOneBitAtATime) {
    std::uint8_t data[12];
    std::ranges::generate(data, std::mt19937(1));
    for (unsigned offset = 0; offset < 17; ++offset) {
        for (unsigned bits = 1; bits <= 64; ++bits) {
            std::uint64_t little = 0;
            std::uint64_t big = 0;
            for (unsigned bit = offset; bit < offset + bits; ++bit) {
                little |= static_cast<std::uint64_t>(data[bit / 8] >> bit % 8 & 1) << (bit - offset);
                big = big << 1 | (data[bit / 8] >> (7 - bit % 8) & 1);
            }
            ASSERT_EQ(load_bits(data, offset, bits, std::endian::little), little);
            ASSERT_EQ(load_bits(data, offset, bits, std::endian::big), big);
        }
    }
}

/// Each event's thread is its stream, and its stored value is its time, in memory that each batch reuses.
class ListedTimes final : public Stream {
public:
    ListedTimes(std::vector<Time> times, std::int32_t id, std::size_t capacity)
        : times_(std::move(times)), id_(id), batch_(capacity) {}

    std::span<Event> next() override {
        batch_.clear();
        for (; place_ < times_.size() && batch_.has_room(); ++place_) {
            Value* stored = batch_.arena().values(1);
            *stored = Value::signed_integer(times_[place_]);
            Event& event = batch_.add(times_[place_], nullptr);
            event.tid = id_;
            event.stored = stored;
        }
        return batch_.events();
    }
    void seek(Time /*time*/) override { place_ = 0; }

private:
    std::vector<Time> times_;
    std::int32_t id_;
    Batch batch_;
    std::size_t place_ = 0;
};

TEST(Merge, IsAStableSortThatKeepsViewsValid) {
    using Entries = std::vector<std::pair<Time, std::int32_t>>;
    std::mt19937 random(2);
    for (const int count : {0, 1, 2, 3, 7, 2000}) {
        Entries expected;
        Streams streams;
        for (int id = 0; id < count; ++id) {
            std::vector<Time> times(random() % (count < 10 ? 900 : 20));
            std::ranges::generate(times, [&] { return static_cast<Time>(random() % 1000) - 100; });
            std::ranges::sort(times);
            for (const Time time : times) {
                expected.emplace_back(time, id);
            }
            streams.push_back(std::make_unique<ListedTimes>(times, id, 1 + random() % 300));
        }
        std::ranges::sort(expected);
        const std::unique_ptr<Stream> merged = merge(std::move(streams));
        for (int reading = 0; reading < 2; ++reading) {
            merged->seek(no_time);
            Entries found;
            for (std::span<const Event> events; !(events = merged->next()).empty();) {
                for (const Event& event : events) {
                    found.emplace_back(event.stored->as_signed(), event.tid);
                }
            }
            EXPECT_EQ(found, expected) << count << " streams";
        }
    }
}

std::string formatted(std::string_view format, const std::vector<Value>& arguments) {
    std::string out;
    std::size_t used = 0;
    format_printf(out, format,
                  [&](const Conversion&) { return used < arguments.size() ? arguments[used++] : Value(); });
    return out;
}

TEST(Printf, PrintsWhatTheCLibraryDoes) {
    const Type int_type = Type::integer(32, true);
    const Value minus_two = Value::integer(static_cast<std::uint64_t>(-2), &int_type);
    EXPECT_EQ(formatted("%d %u %x %hhu %05d", std::vector(5, minus_two)), "-2 4294967294 fffffffe 254 -0002");
    EXPECT_EQ(formatted("%lu%%", {Value::signed_integer(-1)}), "18446744073709551615%");
    EXPECT_EQ(formatted("[%*d|%-*.*s]", {Value::integer(4), Value::integer(7), Value::integer(5),
                                         Value::integer(2), Value::text("tea")}),
              "[   7|te   ]");
    EXPECT_EQ(formatted("%.2f %e %c %p",
                        {Value::real(2.5), Value::real(10), Value::integer('x'), Value::integer(255)}),
              "2.50 1.000000e+01 x 0xff");
}

TEST(Printf, TrustsNeitherFormatNorArguments) {
    EXPECT_EQ(formatted("%d %s %y %", {}), "%d %s %y %");
    EXPECT_EQ(formatted("%s %d %f", {Value::integer(16), Value::text("a"), Value::integer(3)}), "0x10 a 3");
    EXPECT_EQ(formatted("a%nb%d", {Value::integer(1), Value::integer(2)}), "ab2");
    EXPECT_EQ(formatted("%99999999999d", {Value::integer(1)}).size(), 1024U);
    EXPECT_EQ(formatted("%*d", {Value::signed_integer(INT32_MIN), Value::integer(1)}).size(), 1024U);
}

}  // namespace
}  // namespace braid::timeline
