// Consumers and producers of different ages.

#include <gtest/gtest.h>

#include "api/read_next.hpp"
#include "ports/targets.hpp"
#include "support/ctf_sample.hpp"

namespace braid::test {
namespace {

enum class Method : std::uint8_t { cash, card };

struct Paid {
    std::uint32_t id = 1;
    std::uint64_t cents = 1;
    Method by = Method::cash;
    std::string till = "stale";
    long change = 1;
};

Binding<Paid> bind_whole(Timeline& timeline) {
    return {timeline,
            "shop:paid",
            {{"id", &Paid::id},
             {"cents", &Paid::cents},
             {"by", &Paid::by},
             {"till", &Paid::till},
             {"change", &Paid::change}}};
}

/// The example was written for the first version, in C.
void expect_later_shop(const std::string& trace, std::endian order, std::size_t long_size) {
    EXPECT_EQ(run({build_path("examples/read_payments/read-payments"), trace}).output,
              "order 16909060: 5000000000 cents by card\n");
    EXPECT_EQ(run_braid({"abi", "check", source_path("examples/shop/events.json"), trace}).status, 0);

    Timeline timeline = Timeline::open(trace);
    Binding<Paid> binding = bind_whole(timeline);
    Paid paid;
    const RawRecord raw = read_next(timeline, binding, paid).record();
    EXPECT_TRUE(binding.complete());
    EXPECT_EQ(std::tie(paid.id, paid.cents, paid.by, paid.till, paid.change),
              std::make_tuple(0x01020304U, 5000000000U, Method::card, "front", -70000));
    EXPECT_EQ(std::string(static_cast<const char*>(raw.data), raw.size),
              integer_bytes(0x01020304, 4, order) + integer_bytes(5000000000, 8, order) +
                  std::string("\1front\0", 7) + integer_bytes(-70000, long_size, order));
}

TEST(Binding, AnOlderConsumerReadsANewerProducer) {
    const Recording recording;
    ASSERT_EQ(recording.record({}, {build_path("tests/api/later-shop")}).status, 0);
    expect_later_shop(recording.trace, std::endian::native, sizeof(long));
}

TEST(Binding, AnOlderConsumerReadsANewerProducerOnPpc32) {
    const Target target{"ppc32", "qemu-ppc"};
    SKIP_WITHOUT_TARGET(target);
    const Recording recording;
    const Outcome recorded = target.record(recording, {}, target.command("programs/later-shop"));
    ASSERT_EQ(recorded.status, 0) << recorded.errors;
    expect_later_shop(recording.trace, std::endian::big, 4);
}

TEST(Binding, WhatAnOlderProducerLacksIsAbsentForEachEvent) {
    const TemporaryFolder folder;
    CtfSample sample("", std::endian::big);
    sample.declare("shop:paid", "u32 id; u64 cents; u8 by; string till; i32 change;");
    sample.declare("shop:paid", "u16 id; u32 cents;");
    Timeline timeline = Timeline::open(sample.write(
        folder.path(),
        {sample.packet(1, sample.event(0, 1, from_hex("00000001 0000000000000002 01 6100 fffffffe")) +
                              sample.event(1, 2, from_hex("0003 00000004")))}));
    Binding<Paid> binding = bind_whole(timeline);
    Paid paid;
    read_next(timeline, binding, paid);
    EXPECT_EQ(paid.change, -2);
    EXPECT_TRUE(binding.has(&Paid::till));

    read_next(timeline, binding, paid);
    EXPECT_EQ(std::tie(paid.id, paid.cents, paid.by, paid.till, paid.change),
              std::make_tuple(3U, 4U, Method::cash, "", 0));
    EXPECT_TRUE(binding.has(&Paid::cents));
    EXPECT_FALSE(binding.has(&Paid::by) || binding.has(&Paid::till) || binding.has(&Paid::change) ||
                 binding.complete());
    EXPECT_EQ(run({build_path("examples/read_payments/read-payments"), folder.path()}).output,
              "order 1: 2 cents by card\norder 3: 4 cents\n");
}

}  // namespace
}  // namespace braid::test
