#include <braid/timeline.h>
#include <gmock/gmock.h>

#include "api/read_next.hpp"
#include "formats/ftrace/writer.hpp"
#include "support/files.hpp"

namespace braid::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// From a 32-bit, big-endian kernel.
std::string write_kernel_trace(const TemporaryFolder& folder) {
    const Kernel kernel({std::endian::big, 4});
    RingWriter ring({std::endian::big, 4});
    ring.add(5, kernel.sched_switch(41, 42)).add(6, kernel.mixed(41, 300, "/etc"));
    write_file(folder / "trace.dat", TraceDat{{std::endian::big, 4}, {{"", {ring.finish()}}}}.version_6());
    return folder / "trace.dat";
}

struct Mixed {
    std::int64_t total;
    std::string_view path;
    std::uint64_t loads[3];
    Value pair;
    char name[16];
    char tiny[4];
    std::array<std::uint64_t, 1> single;
    std::int8_t narrow;
    std::uint64_t positive;
    float real;
};

TEST(Binding, ReadsKernelTracepoints) {
    const TemporaryFolder folder;
    Timeline timeline = Timeline::open(write_kernel_trace(folder));
    Mixed record{};
    Binding<Mixed> switches(timeline, "sched:sched_switch",
                            {{"next_comm", &Mixed::name}, {"next_pid", &Mixed::total}});
    EXPECT_EQ(read_next(timeline, switches, record).record().size, 60U);
    EXPECT_STREQ(record.name, "beta");
    EXPECT_EQ(record.total, 42);

    Binding<Mixed> mixed(timeline, "demo:mixed",
                         {{"total", &Mixed::total},
                          {"total", &Mixed::real},
                          {"path", &Mixed::path},
                          {"loads", &Mixed::loads},
                          {"pair", &Mixed::pair}});
    read_next(timeline, mixed, record);
    EXPECT_EQ(std::tie(record.total, record.real, record.path), std::make_tuple(-300, -300.0F, "/etc"));
    EXPECT_THAT(record.loads, testing::ElementsAre(1, 300, 0));
    EXPECT_EQ(record.pair.size(), 2U);
    EXPECT_TRUE(mixed.declared());
    EXPECT_FALSE(Binding<Mixed>(timeline, "demo:other", {}).declared());
}

TEST(Binding, RefusesWhatWouldBeWrong) {
    const TemporaryFolder folder;
    Timeline timeline = Timeline::open(write_kernel_trace(folder));
    using Field = Binding<Mixed>::Field;
    for (const Field& field :
         {Field{"path", &Mixed::total}, {"total", &Mixed::path}, {"total", &Mixed::loads}}) {
        EXPECT_THAT([&] { return Binding<Mixed>(timeline, "demo:mixed", {field}); },
                    ThrowsMessage<Error>(HasSubstr("another kind")));
    }
    Mixed record{};
    for (const Field& field : {Field{"total", &Mixed::narrow},
                               {"total", &Mixed::positive},
                               {"path", &Mixed::tiny},
                               {"loads", &Mixed::single}}) {
        Binding<Mixed> binding(timeline, "demo:mixed", {field});
        timeline.rewind();
        EXPECT_THAT([&] { read_next(timeline, binding, record); },
                    ThrowsMessage<Error>(HasSubstr("does not fit")));
    }
    Timeline other = Timeline::open(folder / "trace.dat");
    Binding<Mixed> binding(timeline, "demo:mixed", {});
    EXPECT_THROW(binding.read(*other.next(), record), Error);
}

TEST(CInterface, ReadsEventsAndValues) {
    const TemporaryFolder folder;
    const std::string trace = write_kernel_trace(folder);
    const char* paths[] = {trace.c_str(), "/nonexistent"};
    EXPECT_EQ(braid_timeline_open(paths, 2), nullptr);
    EXPECT_THAT(braid_error(), HasSubstr("/nonexistent"));

    const std::unique_ptr<braid_timeline, void (*)(braid_timeline*)> timeline(braid_timeline_open(paths, 1),
                                                                              braid_timeline_close);
    const braid_event* event = nullptr;
    ASSERT_EQ(braid_timeline_seek(timeline.get(), 6), 0);
    ASSERT_EQ(braid_timeline_next(timeline.get(), &event), 1);
    const auto view = [](braid_text text) { return std::string_view(text.data, text.size); };
    EXPECT_STREQ(braid_event_name(event), "demo:mixed");
    EXPECT_EQ(std::make_tuple(braid_event_time(event), braid_event_tid(event), braid_event_cpu(event),
                              view(braid_event_thread_name(event))),
              std::make_tuple(6, 41, 0, "alpha"));

    const braid_value fields = braid_event_fields(event);
    const braid_value total = braid_value_member(&fields, "total");
    const braid_value loads = braid_value_member(&fields, "loads");
    const braid_value load = braid_value_at(&loads, 1);
    std::int64_t negative = 0;
    std::uint64_t positive = 0;
    EXPECT_EQ(braid_value_kind(&loads), BRAID_KIND_ARRAY);
    EXPECT_EQ(braid_value_size(&loads), 2U);
    EXPECT_EQ(braid_value_signed(&total, &negative) + braid_value_unsigned(&load, &positive), 0);
    EXPECT_EQ(std::tie(negative, positive), std::make_tuple(-300, 300U));
    EXPECT_EQ(braid_value_unsigned(&total, &positive), -1);

    struct Record {
        braid_text path;
        std::uint16_t loads[2];
        braid_value later;
    } record{};
    const braid_member members[] = {BRAID_MEMBER(Record, path, BRAID_MEMBER_TEXT),
                                    BRAID_ARRAY_MEMBER(Record, loads, BRAID_MEMBER_UNSIGNED),
                                    BRAID_MEMBER(Record, later, BRAID_MEMBER_VALUE),
                                    BRAID_MEMBER(Record, path, BRAID_MEMBER_REAL)};
    EXPECT_EQ(braid_bind(timeline.get(), "demo:mixed", members, 4), nullptr);
    std::uint64_t absent = 0;
    EXPECT_EQ(
        braid_binding_read(braid_bind(timeline.get(), "demo:mixed", members, 3), event, &record, &absent), 1);
    EXPECT_EQ(std::make_tuple(view(record.path), record.loads[1], absent), std::make_tuple("/etc", 300, 4U));
    EXPECT_EQ(braid_value_kind(&record.later), BRAID_KIND_ABSENT);
    EXPECT_EQ(braid_timeline_next(timeline.get(), &event), 0);
    EXPECT_EQ(braid_timeline_warning(timeline.get(), 0), nullptr);
}

}  // namespace
}  // namespace braid::test
