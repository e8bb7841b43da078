#include <gtest/gtest.h>
#include <linux/perf_event.h>

#include "formats/ftrace/writer.hpp"
#include "formats/perf/writer.hpp"
#include "script.hpp"

namespace braid::test {
namespace {

Json threads_in(const std::string& bytes) {
    const TemporaryFolder folder;
    write_file(folder / "trace", bytes);
    return report_of({folder / "trace"})["threads"];
}

/// Thread 41 runs on CPU 0 from 1000 to 2000 and from 3000 to 9000, unless `lose` hides what came before
/// 9000. Thread 43 runs on CPU 1 from 1000 to 9500.
void add_switches(const auto& add, const auto& lose) {
    const Kernel kernel({});
    add(1000, 0, 0, kernel.sched_switch(0, 41));
    add(1000, 1, 0, kernel.sched_switch(0, 43));
    add(2000, 0, 41, kernel.sched_switch(41, 0));
    add(3000, 0, 0, kernel.sched_switch(0, 41));
    lose();
    add(9000, 0, 41, kernel.sched_switch(41, 0));
    add(9500, 1, 43, kernel.sched_switch(43, 0));
}

void expect_running_times(const Json& threads, bool has_loss) {
    EXPECT_EQ(row_with(threads, "tid", 41)["running"], has_loss ? 1000 : 7000) << threads.dump();
    EXPECT_EQ(row_with(threads, "tid", 43)["running"], 8500) << threads.dump();
}

TEST(Gaps, PerfsLossHidesOnlyItsOwnProcessor) {
    for (const bool has_loss : {false, true}) {
        PerfWriter writer({}, {PerfWriter::tracepoint(Kernel::switch_id)});
        add_switches([&](std::uint64_t time, int cpu, int tid,
                         const std::string& raw) { writer.hit({time, tid, cpu}, raw); },
                     [&] {
                         if (has_loss)
                             writer.sideband(PERF_RECORD_LOST, 0, {8999},
                                             writer.start().u64(100).u64(2).bytes());
                     });
        expect_running_times(threads_in(writer.file()), has_loss);
    }
}

TEST(Gaps, FtracesLossHidesOnlyItsOwnProcessor) {
    for (const bool has_loss : {false, true}) {
        std::vector rings(2, RingWriter({}));
        add_switches([&](std::uint64_t time, int cpu, int /*tid*/,
                         const std::string& raw) { rings[cpu].add(time, raw); },
                     [&] {
                         if (has_loss) rings[0].lose(2);
                     });
        const TraceDat file{{}, {{"", {rings[0].finish(), rings[1].finish()}}}};
        expect_running_times(threads_in(file.version_6()), has_loss);
    }
}

TEST(Gaps, ALossSparesTheSpansThatEndedBeforeIt) {
    const Recording recording;
    ASSERT_EQ(
        recording
            .record({"--buffer-size", "256K", "-e", "span:*"}, {build_path("tests/report/lives"), "flood"})
            .status,
        0);
    const Json report = report_of({recording.trace});
    EXPECT_GT(report["lost"].get<std::int64_t>(), 0);
    expect_values(row_with(report["spans"], "name", "before"), R"({"count":10, "unfinished":0})");
    expect_values(row_with(report["spans"], "name", "around"), R"({"count":0, "unfinished":1})");
    require_babeltrace_agrees(recording.trace);
}

TEST(Gaps, ZerosThatBeginInATimeInventNone) {
    const Recording recording;
    ASSERT_EQ(
        recording.record({"--block", "-e", "span:*"}, {build_path("tests/report/lives"), "nest"}).status, 0);
    const Json whole = report_of({recording.trace});
    const std::string path = recording.trace + "/events/0/stream-0";
    const std::string stream = read_file(path);
    for (std::size_t offset = 1000; offset < 1006; ++offset) {
        write_file(path, std::string(stream).replace(offset, 100, 100, '\0'));
        const std::string copy = recording / std::to_string(offset);
        output_of(braid_command({"export", recording.trace, "--to", "ctf", "-o", copy}));
        const Json damaged = report_of({recording.trace});
        EXPECT_EQ(damaged["end"], whole["end"]) << offset;
        expect_values(row_with(damaged["spans"], "name", "around"), R"({"count":0, "unfinished":1})");
        EXPECT_EQ(report_of({copy})["spans"], damaged["spans"]) << offset;
    }
}

TEST(Gaps, AStateEndsWithItsTrace) {
    Script early;
    add_switch(early, 100, {0, 0}, 101, 0);
    add_switch(early, 300, {101, 0}, 102, 1);
    early.add(500, {102, 0}, "app:tick");
    Script late;
    add_switch(late, 9000, {0, 0}, 103, 0);
    add_switch(late, 9900, {103, 0}, 0, 1);
    const Json threads = report_of({early.write(), late.write()})["threads"];
    expect_values(row_with(threads, "tid", 101), R"({"running":200, "off_cpu":200})");
    expect_values(row_with(threads, "tid", 102), R"({"running":200})");
}

TEST(Gaps, NoSpanJoinsTwoTraces) {
    Script early;
    early.add(100, {101}, "span:work:begin");
    early.add(200, {101}, "app:tick");
    Script late;
    late.add(9000, {101}, "span:work:end");
    expect_values(report_of({early.write(), late.write()})["spans"][0], R"({"count":0, "unfinished":1})");
}

}  // namespace
}  // namespace braid::test
