#include "base/quantity.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace braid {

TEST(Quantity, DurationsAreExact) {
    EXPECT_EQ(parse_duration("1.5s"), 1'500'000'000);
    EXPECT_EQ(parse_duration("200 US"), 200'000);
    EXPECT_EQ(parse_duration(".25min"), 15'000'000'000);
    EXPECT_EQ(parse_duration("31536000.000000001s"), 31'536'000'000'000'001);
}

TEST(Quantity, SizesCountInPowersOfTwo) {
    EXPECT_EQ(parse_size("4096"), 4096U);
    EXPECT_EQ(parse_size("64k"), 65536U);
    EXPECT_EQ(parse_size("1.5MiB"), 1572864U);
}

TEST(Quantity, NonsenseIsRefused) {
    for (const char* text : {"", "5", "s", ".s", "1.2.3s", "-1s", "1,5s", "99999999999h"}) {
        EXPECT_THROW(parse_duration(text), UsageError) << text;
    }
    EXPECT_THROW(parse_size("12 parsecs"), UsageError);
}

TEST(Quantity, Formats) {
    EXPECT_EQ(format_count(999), "999");
    EXPECT_EQ(format_count(1234567), "1,234,567");
    EXPECT_EQ(format_size(12'900'000), "12.3 MiB");
    EXPECT_EQ(format_duration(1'250'000), "1.25 ms");
}

}  // namespace braid
