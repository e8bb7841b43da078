#include <gtest/gtest.h>

#include <braid/timeline.hpp>

#include "support/ctf_sample.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

/// Orders 1 to 100 at ten times their ID, each in a packet of its own, from a writer with such a `long`.
std::string write_orders(const std::string& folder, std::endian order, std::size_t long_size) {
    CtfSample sample("hostname = \"shop\";", order);
    sample.declare("order", "u" + std::to_string(long_size * 8) +
                                " id; i32 change; f64 price; string item; enum : u8 { NEW, PAID } state; "
                                "struct { u16 size[2]; } box;");
    sample.declare("other", "u8 id;");
    std::string stream;
    for (std::uint64_t id = 1; id <= 100; ++id) {
        const std::string payload = sample.number(id, long_size) + sample.number(-3, 4) +
                                    sample.number(std::bit_cast<std::uint64_t>(2.5), 8) +
                                    from_hex("74656100 01") + sample.number(300, 2) + sample.number(400, 2);
        stream +=
            sample.packet(id * 10, sample.event(0, id * 10, payload) + sample.event(1, id * 10 + 1, "\x07"));
    }
    return sample.write(folder, {stream});
}

TEST(TimelineLibrary, ReadsTheSameValuesFromAnyWriter) {
    const TemporaryFolder folder;
    for (const std::string& path : {write_orders(folder / "big", std::endian::big, 4),
                                    write_orders(folder / "little", std::endian::little, 8)}) {
        Timeline timeline = Timeline::open(path);
        const Event& event = *timeline.next();
        EXPECT_EQ(event.name(), "order");
        EXPECT_EQ(event.time(), 10);
        EXPECT_EQ(event.tid(), 101);
        EXPECT_EQ(event.cpu(), std::nullopt);
        EXPECT_EQ(event["id"].as_signed(), 1);
        EXPECT_EQ(event["id"].bits(), path.ends_with("big") ? 32U : 64U);
        EXPECT_EQ(event["change"].as_signed(), -3);
        EXPECT_EQ(event["price"].as_real(), 2.5);
        EXPECT_EQ(event["item"].as_text(), "tea");
        EXPECT_EQ(event["state"].label(), "PAID");
        EXPECT_EQ(event["box"]["size"][1].as_unsigned(), 400U);
        EXPECT_EQ(event.fields().member_name(2), "price");
        EXPECT_FALSE(event["box"]["size"][2]);
        EXPECT_FALSE(event["missing"]["deeper"]);
        EXPECT_THROW(event["change"].as_unsigned(), Error);
        EXPECT_THROW(event["item"].as_real(), Error);
        EXPECT_THROW(event["missing"].as_text(), Error);
    }
}

TEST(TimelineLibrary, AHandleServesEveryLayoutOfItsEvent) {
    const TemporaryFolder folder;
    write_orders(folder / "big", std::endian::big, 4);
    write_orders(folder / "little", std::endian::little, 8);
    Timeline timeline({folder / "big", folder / "little"},
                      TimelineOptions().add_offset(folder / "little", 5));
    const FieldHandle id = timeline.field("order", "id");
    EXPECT_TRUE(id);
    EXPECT_FALSE(timeline.field("order", "missing"));
    std::int64_t count = 0;
    for (const Event& event : timeline) {
        if (!event[id]) continue;
        ASSERT_EQ(event[id].as_signed(), count / 2 + 1);
        ASSERT_EQ(event.time(), 10 + 5 * count++);
    }
    EXPECT_EQ(count, 200);
    EXPECT_EQ(timeline.event_names(), (std::vector<std::string>{"braid:lost", "order", "other"}));
    EXPECT_TRUE(timeline.warnings().empty());

    Timeline another = Timeline::open(folder / "big");
    EXPECT_THROW((*another.next())[id], Error);
}

TEST(TimelineLibrary, MergesThousandsOfStreams) {
    const TemporaryFolder folder;
    CtfSample sample;
    sample.declare("tick", "");
    std::vector<std::string> streams;
    for (std::uint64_t first = 2000; first > 0; --first) {
        std::string events;
        for (std::uint64_t time = first; time <= 40'000; time += 2000) {
            events += sample.event(0, time);
        }
        streams.push_back(sample.packet(first, events));
    }
    std::int64_t count = 0;
    for (const Event& event : Timeline::open(sample.write(folder.path(), streams))) {
        ASSERT_EQ(event.time(), ++count);
    }
    EXPECT_EQ(count, 40'000);
}

TEST(TimelineLibrary, SeeksBothWays) {
    const TemporaryFolder folder;
    Timeline timeline = Timeline::open(write_orders(folder.path(), std::endian::little, 8));
    for (const auto& [target, found] : {std::pair(505, 510), {20, 20}, {991, 991}, {-5, 10}}) {
        timeline.seek(target);
        EXPECT_EQ(timeline.next()->time(), found);
    }
    timeline.seek(1002);
    EXPECT_EQ(timeline.next(), nullptr);
    timeline.rewind();
    EXPECT_EQ(timeline.next()->time(), 10);
}

TEST(TimelineLibrary, SeeksInALargeFileWhoseEventsImitatePackets) {
    const TemporaryFolder folder;
    CtfSample sample;
    sample.declare("blob", "u16 size; u8 data[size];");
    std::string stream;
    for (std::uint64_t time = 10; time <= 40'000; time += 10) {
        const std::string data =
            sample.packet(0, "") + sample.packet(1, "") + std::string(1 + time % 1013, 'x');
        stream += sample.packet(time, sample.event(0, time + 1, sample.number(data.size(), 2) + data), 101,
                                time / 5000);
    }
    Timeline timeline = Timeline::open(sample.write(folder.path(), {stream}));
    for (std::int64_t time = 40'000; time > 0; time -= 1250) {
        timeline.seek(time);
        if (time % 5000 == 0) {
            ASSERT_EQ((*timeline.next())["count"].as_unsigned(), 1U);
        }
        ASSERT_EQ(timeline.next()->time(), time + 1);
    }
    EXPECT_FALSE(timeline.found_damage());
}

TEST(TimelineLibrary, ReportsDamageAndThrowsForNoTrace) {
    const TemporaryFolder folder;
    EXPECT_THROW(Timeline::open(folder.path()), Error);
    write_file(write_orders(folder.path(), std::endian::little, 8) + "/notes", "text");
    const Timeline timeline = Timeline::open(folder.path());
    EXPECT_TRUE(timeline.found_damage());
    EXPECT_EQ(timeline.warnings().size(), 1U);
}

TEST(TimelineLibrary, TheExampleSumsAField) {
    const TemporaryFolder folder;
    EXPECT_EQ(run({build_path("examples/read_timeline/read-timeline"), "order", "id",
                   write_orders(folder.path(), std::endian::big, 4)})
                  .output,
              "count 100, sum 5050, largest 100\n");
}

}  // namespace
}  // namespace braid::test
