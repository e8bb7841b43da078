#include <gtest/gtest.h>
#include <linux/perf_event.h>

#include <array>
#include <random>

#include "base/bytes.hpp"
#include "formats/perf/writer.hpp"
#include "report/script.hpp"

namespace braid::test {
namespace {

void expect_same_for_any_jobs(const Command& question) {
    const Outcome alone = run_braid(question + Command{"-j", "1"});
    ASSERT_EQ(alone.status, 0) << alone.errors;
    for (const char* jobs : {"2", "4", "9"}) {
        const Outcome together = run_braid(question + Command{"-j", jobs});
        EXPECT_EQ(together.errors, alone.errors);
        EXPECT_TRUE(together.output == alone.output) << testing::PrintToString(question) << " -j " << jobs;
    }
}

/// Twelve threads that sleep, wake each other and take turns on three processors.
struct RandomSchedule {
    static constexpr std::int32_t first_tid = 101;
    static constexpr std::int32_t thread_count = 12;

    /// With `lossy`, some events are left out unannounced.
    RandomSchedule(unsigned seed, bool lossy) : random(seed), is_lossy(lossy) {
        for (int count = 0; count < 60'000; ++count) {
            time += 10 + random() % 5000;
            const auto cpu = static_cast<std::int32_t>(random() % running.size());
            const auto tid = static_cast<std::int32_t>(first_tid + random() % thread_count);
            if (is_asleep[tid]) {
                is_asleep[tid] = false;
                add(cpu, "sched:sched_waking", {{"pid", tid}});
            } else if (std::ranges::find(running, tid) == running.end()) {
                switch_to(cpu, tid);
            } else if (running[cpu] != 0) {
                switch_to(cpu, 0);
            }
        }
        for (std::int32_t cpu = 0; cpu < std::ssize(running); ++cpu) {
            if (running[cpu] != 0) switch_to(cpu, 0);
        }
    }

    void add(std::int32_t cpu, const char* name, const Json& fields) {
        if (!is_lossy || random() % 50 != 0) script.add(time, {running[cpu], cpu}, name, fields);
    }

    void switch_to(std::int32_t cpu, std::int32_t next) {
        const std::int32_t former = running[cpu];
        const int sleeps = former != 0 && random() % 4 != 0;
        add(cpu, "sched:sched_switch", {{"prev_pid", former}, {"prev_state", sleeps}, {"next_pid", next}});
        if (former != 0) add(cpu, "braid:switch", {{"direction", "out"}, {"preempted", 1 - sleeps}});
        is_asleep[former] = sleeps;
        ran[former] += time;
        ran[running[cpu] = next] -= time;
        if (next != 0) add(cpu, "braid:switch", {{"direction", "in"}});
    }

    std::mt19937 random;
    bool is_lossy;
    Script script;
    std::int64_t time = 0;
    std::array<std::int32_t, 3> running{};
    std::map<std::int32_t, bool> is_asleep;
    std::map<std::int32_t, std::int64_t> ran;
};

TEST(RandomKernelEvents, StatesAreTheSameForAnyJobs) {
    for (const bool is_lossy : {false, true}) {
        RandomSchedule schedule(7, is_lossy);
        const std::string trace = schedule.script.write();
        expect_same_for_any_jobs({"report", "--json", trace});
        const Json report = report_of({trace, "-j", "4"});
        // More than are kept one by one.
        EXPECT_GT(report["wake_up_latency"]["count"], 4096);
        ASSERT_EQ(report["threads"].size(), RandomSchedule::thread_count);
        for (const Json& thread : is_lossy ? Json::array() : report["threads"]) {
            EXPECT_EQ(thread["running"], schedule.ran[thread["tid"]]);
        }
    }
}

TEST(RandomKernelEvents, ProfilesAreTheSameForAnyJobs) {
    constexpr std::uint64_t fields = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
    constexpr std::uint64_t base = 0x10000000;
    PerfWriter writer({}, {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, fields},
                           {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, fields}});
    // Any program with many functions will do.
    const std::string path = build_path("bin/braid");
    const auto entry_point = braid::load<std::uint64_t>(read_file(path).data() + 24);

    writer.sideband(PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, {1},
                    writer.start().u32(40).u32(41).u64(base).u64(1 << 28).u64(0).string(path).bytes());
    std::mt19937 random(5);
    std::uint64_t cycles = 0;
    for (std::uint64_t time = 10; time < 30'000; ++time) {
        // Some functions run only late, and so are in few of the slices.
        const auto address = [&] { return base + entry_point + random() % (4 + time / 500) * 0x4000; };
        const std::uint64_t period = 1 + random() % 1000;
        const std::uint64_t depth = 1 + random() % 20;
        ByteWriter rest = writer.start().u64(period).u64(depth + 1).u64(PERF_CONTEXT_USER);
        for (std::uint64_t frame = 0; frame < depth; ++frame) {
            rest.u64(address());
        }
        const std::size_t event = time > 20'000 && time % 2 == 0;
        if (event == 0) cycles += period;
        writer.sample({.time = time, .tid = static_cast<int>(41 + random() % 3), .event = event},
                      rest.bytes(), address());
    }
    const TemporaryFolder folder;
    write_file(folder / "perf.data", writer.file());
    const Command trace{folder / "perf.data", "--sysroot", "/"};
    const Command folding = Command{"export", "--to", "folded", "-o", "-"} + trace;
    expect_same_for_any_jobs(Command{"report", "--json"} + trace);
    expect_same_for_any_jobs(folding);

    std::uint64_t folded = 0;
    for (const std::string& line : split_lines(run_braid(folding + Command{"-j", "4"}).output)) {
        folded += std::stoull(line.substr(line.rfind(' ')));
    }
    EXPECT_EQ(folded, cycles);
    EXPECT_GT(report_of(trace + Command{"-j", "4"})["profiles"][0]["functions"].size(), 9U);
}

}  // namespace
}  // namespace braid::test
