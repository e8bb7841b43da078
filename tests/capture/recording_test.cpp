// What the guest of tests/guest cannot show: PTM, ETE with TRBE, and what its kernel does too rarely.

#include <gmock/gmock.h>

#include <unistd.h>

#include <cinttypes>
#include <thread>

#include "base/append_bytes.hpp"
#include "capture/kernel_model.hpp"
#include "record/etm/etm_recorder.hpp"
#include "support/machine.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

using Machine = KernelModel::Machine;
using ByProcessor = std::map<unsigned, Addresses>;
using testing::HasSubstr;

ByProcessor decode_with_perf(const std::string& folder, const Command& more = {}) {
    Command command{"env", "HOME=" + folder, "perf", "script", "-i", folder + "/etm.data", "--itrace=i1i",
                    "-F",  "cpu,ip"};
    command.insert(command.end(), more.begin(), more.end());
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    ByProcessor found;
    for (const std::string& line : split_lines(outcome.output)) {
        unsigned processor = 0;
        std::uint64_t address = 0;
        if (std::sscanf(line.c_str(), " [%u] %" SCNx64, &processor, &address) == 2)
            found[processor].push_back(address);
    }
    return found;
}

ByProcessor decode_with_braid(const std::string& path, unsigned first_id = 0x10) {
    const Outcome outcome = run_braid({"decode", path, "--format", "opencsd"});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    ByProcessor found;
    for (auto& [trace_id, addresses] : instructions_in_listing(outcome.output)) {
        found[(trace_id - first_id) / 2] = std::move(addresses);
    }
    return found;
}

/// A recorder with 64 KiB areas, on a model that runs a workload.
struct Rig {
    Rig(Machine machine, const std::vector<unsigned>& lengths, bool snapshot, const std::string& text = "")
        : kernel(machine),
          workload(folder / "bin/program", lengths,
                   {.unit = {.protocol = machine == Machine::ete   ? simulate::Protocol::ete
                                         : machine == Machine::ptm ? simulate::Protocol::ptm
                                                                   : simulate::Protocol::etm4,
                             .context_ids = machine != Machine::ptm},
                    // perf 6.1 takes all unframed trace for the first processor's.
                    .cpus = machine == Machine::ete ? 1U : 2U,
                    .raw = machine == Machine::ete,
                    // Frequent timestamps fill the area with few instructions, which perf is slow to print.
                    .timestamp_period = 1}),
          options{.etm = {"buffer=64k,flush=off", text}, .etm_system = &kernel, .snapshot = snapshot} {
        // The simulator's units put the thread in the context ID, as under a kernel at EL1.
        kernel.set("format/contextid", "config:14");
    }
    ~Rig() { EXPECT_THAT(kernel.violations, testing::IsEmpty()); }

    void start() {
        recorder.emplace(record::plan_etm(options, workload.path), options, std::vector{getpid()})
            .start(folder.path());
        kernel.execute(workload);
    }

    /// Returns whether all of it reached the area.
    bool deliver(std::size_t index) {
        const simulate::Chunk& chunk = workload.trace.chunks[index];
        const bool is_whole = kernel.deliver(chunk) >= chunk.bytes.size();
        if (is_whole) std::ranges::copy(workload.executed[index], std::back_inserter(fed[chunk.cpu]));
        return is_whole;
    }

    /// What both decoders find, which must be the same.
    ByProcessor decode() const {
        const ByProcessor found = decode_with_perf(folder.path());
        EXPECT_TRUE(found ==
                    decode_with_braid(folder / "etm.data", kernel.announced_id ? kernel.announced_id : 0x10));
        return found;
    }

    TemporaryFolder folder;
    KernelModel kernel;
    Workload workload;
    record::Options options;
    std::optional<record::EtmRecorder> recorder;
    ByProcessor fed;
};

TEST(EtmRecording, KeepsEverythingAcrossWraps) {
    for (const Machine machine : {Machine::etm4, Machine::ete}) {
        Rig rig(machine, std::vector<unsigned>(14, 3000), false, "binary");
        // Newer kernels choose their own trace IDs, which perf 6.1 takes only from the header.
        if (machine == Machine::etm4) rig.kernel.announced_id = 2;
        rig.start();
        for (std::size_t index = 0; index < 14; ++index) {
            EXPECT_TRUE(rig.deliver(index));
            if (index % 3 == 0) rig.recorder->drain();
        }
        rig.recorder->finish();
        EXPECT_GT(rig.workload.trace.size, 2U << 16);
        EXPECT_TRUE(rig.decode() == rig.fed);
        EXPECT_THAT(rig.recorder->problems(), testing::IsEmpty());
        EXPECT_THAT(rig.kernel.filters,
                    testing::ElementsAre(HasSubstr("filter 0x1000/0x83@"), HasSubstr("program")));
    }
}

TEST(EtmRecording, GoesOnWhenTheKernelStopsWithoutSaying) {
    for (const bool loses_record : {false, true}) {
        Rig rig(Machine::etm4, {500, 8, 25000, 8, 500}, false);
        rig.start();
        EXPECT_TRUE(rig.deliver(0));
        if (!loses_record) rig.kernel.skip(0, (64 << 10) - rig.workload.trace.chunks[0].bytes.size());
        rig.kernel.lose_records(loses_record);
        EXPECT_FALSE(rig.deliver(2));
        rig.kernel.lose_records(false);
        rig.recorder->drain();
        EXPECT_TRUE(rig.deliver(4));
        rig.recorder->finish();
        EXPECT_TRUE(decode_with_perf(rig.folder.path()) == rig.fed);
        // braid also decodes the trace whose record was lost.
        ByProcessor decoded = decode_with_braid(rig.folder / "etm.data");
        EXPECT_TRUE(loses_record ? ends_with(decoded[0], rig.workload.executed[4]) : decoded == rig.fed);
        EXPECT_THAT(rig.recorder->summary(), HasSubstr("with 1 gap"));
    }
}

TEST(EtmRecording, SnapshotHoldsTheLastMoments) {
    for (const Machine machine : {Machine::etm4, Machine::ete}) {
        // The last chunk but one is larger than the whole area.
        Rig rig(machine, {500, 500, 9000, 500, 9000, 500, 9000, 25000, 500}, true);
        rig.start();
        EXPECT_TRUE(rig.deliver(0) && rig.deliver(1));
        rig.recorder->write_snapshot();
        EXPECT_TRUE(rig.decode() == rig.fed);
        for (std::size_t index = 2; index < 9; ++index) {
            EXPECT_TRUE(rig.deliver(index)) << "tracing goes on after a snapshot";
            rig.recorder->drain();
        }
        rig.recorder->finish();
        rig.recorder->write_snapshot();
        ByProcessor decoded = rig.decode();
        for (unsigned processor = 0; processor < rig.workload.trace.options.cpus; ++processor) {
            EXPECT_TRUE(ends_with(rig.fed[processor], decoded[processor]));
            EXPECT_LT(decoded[processor].size(), rig.fed[processor].size());
            EXPECT_GT(decoded[processor].size(), 40000U);
        }
    }
}

TEST(EtmRecording, FollowsOneThreadAcrossProcessors) {
    for (const Machine machine : {Machine::ptm, Machine::ete}) {
        SCOPED_TRACE(static_cast<int>(machine));
        Rig rig(machine, {500, 500, 500}, false, "per-thread");
        rig.start();
        EXPECT_TRUE(rig.deliver(0) && rig.deliver(1) && rig.deliver(2));
        rig.recorder->finish();
        // Without context IDs, perf 6.1 knows the thread only if it ignores the timestamps.
        EXPECT_TRUE(decode_with_perf(rig.folder.path(),
                                     {machine == Machine::ptm ? "--itrace=Zi1i" : "--itrace=i1i"}) ==
                    rig.fed);
        EXPECT_TRUE(decode_with_braid(rig.folder / "etm.data") == rig.fed);
    }
}

TEST(EtmRecording, IsReadableUnfinishedAndFinishedWhenCut) {
    Rig rig(Machine::etm4, {500, 500, 500}, false, "user,kernel");
    rig.start();
    EXPECT_EQ(read_file(rig.folder / "etm-modules.txt"),
              "ffff800080000000 T _text\nffff800001000040 t probe\t[device]\n");
    EXPECT_TRUE(rig.deliver(0) && rig.deliver(1));
    rig.recorder->drain();
    EXPECT_TRUE(decode_with_braid(rig.folder / "etm.data") == rig.fed);
    const ByProcessor before = rig.fed;
    EXPECT_TRUE(rig.deliver(2));
    rig.recorder->drain();
    rig.recorder.reset();
    const std::string whole = read_file(rig.folder / "etm.data");
    write_file(rig.folder / "etm.data", whole.substr(0, whole.size() - 100));
    record::finish_etm_file(rig.folder.path());
    EXPECT_TRUE(rig.decode() == before);
    EXPECT_THAT(
        run({"perf", "script", "-i", rig.folder / "etm.data", "--itrace=e", "--show-mmap-events"}).output,
        HasSubstr("[0xffff800080000000(0x900000) @ 0xffff800080000000]: x [kernel.kallsyms]_text"));
}

/// How often a command of braid's prints `text` for the rig's file.
std::ptrdiff_t count_lines(const Rig& rig, Command command, const std::string& text) {
    command.push_back(rig.folder / "etm.data");
    const Outcome outcome = run_braid(command);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return std::ranges::count_if(split_lines(outcome.output), [&](const std::string& line) {
        return line.find(text) != std::string::npos;
    });
}

TEST(EtmRecording, MarksASnapshotsPauseInLaterOnes) {
    Rig rig(Machine::etm4, {500, 8, 500}, true);
    rig.start();
    EXPECT_TRUE(rig.deliver(0));
    rig.recorder->write_snapshot();
    EXPECT_EQ(count_lines(rig, {"print"}, "braid:gap"), 0);
    EXPECT_TRUE(rig.deliver(2));
    rig.recorder->write_snapshot();
    EXPECT_TRUE(rig.decode() == rig.fed);
    EXPECT_EQ(count_lines(rig, {"decode", "--disassemble"}, "trace is missing here"), 1);
}

TEST(EtmRecording, CountsEveryFlagThatMeansLoss) {
    for (const int flag : {PERF_AUX_FLAG_PARTIAL, PERF_AUX_FLAG_COLLISION}) {
        Rig rig(Machine::ete, {500}, false);
        rig.start();
        rig.kernel.aux_flags = flag;
        EXPECT_TRUE(rig.deliver(0));
        rig.recorder->finish();
        EXPECT_THAT(rig.recorder->summary(), HasSubstr("with 1 gap"));
        EXPECT_THAT(rig.recorder->problems(), testing::ElementsAre(HasSubstr("has gaps")));
    }
}

TEST(EtmRecording, ASinkThatHandsOverTheSameBytesAgainHasAGap) {
    Rig rig(Machine::etm4, {500, 500, 500}, false);
    rig.start();
    EXPECT_TRUE(rig.deliver(0));
    simulate::Chunk again = rig.workload.trace.chunks[1];
    again.bytes = rig.workload.trace.chunks[0].bytes;
    rig.kernel.deliver(again);
    EXPECT_TRUE(rig.deliver(2));
    rig.recorder->finish();
    EXPECT_TRUE(decode_with_braid(rig.folder / "etm.data") == rig.fed);
    EXPECT_EQ(count_lines(rig, {"decode", "--disassemble"}, "trace is missing here"), 1);
}

TEST(EtmRecording, SamplesPerfsClock) {
    SKIP_WITHOUT_PERF_EVENTS();
    record::PerfClock clock;
    const auto first = clock.sample();
    ASSERT_TRUE(first);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const auto second = clock.sample().value();
    // The two clocks differ in their origin, and hardly in their rate.
    EXPECT_NEAR(double(second.time - first->time), double(second.monotonic_raw - first->monotonic_raw),
                double(first->uncertainty + second.uncertainty) + double(second.time - first->time) / 1000);
    EXPECT_GE(second.time - first->time, 19'000'000U);
}

TEST(EtmRecording, FlightRecorderForgetsOnlyWhatNoTraceNeeds) {
    std::uint64_t time = 0;
    const auto task = [&](std::uint32_t type, std::uint32_t child, std::uint32_t parent) {
        std::string body;
        append_raw(body, std::array<std::uint32_t, 6>{child, parent, child, parent});
        append_raw(body, record::RecordOrigin{.time = ++time});
        return record::make_record(type, 0, body);
    };
    const auto aux = [](std::uint32_t thread, std::uint64_t end, std::uint64_t size) {
        std::string bytes;
        append_raw(bytes, record::AuxRecord{
                              .offset = end, .size = size, .origin = {.thread = thread, .identifier = 1}});
        return bytes;
    };
    const auto life = [&](std::uint32_t child, std::uint32_t parent) {
        const std::string birth = task(PERF_RECORD_FORK, child, parent);
        return birth + task(PERF_RECORD_EXIT, child, parent);
    };
    const std::string gone = life(2, 1);
    const std::string ancestor = life(3, 1);
    const std::string traced = life(4, 3);
    const std::string recent = life(5, 1);
    EXPECT_EQ(record::forget_overwritten(
                  gone + aux(2, 100, 100) + ancestor + traced + aux(4, 300, 200) + recent, {{1, 160}}, 1),
              ancestor + traced + aux(4, 300, 140) + recent);
}

}  // namespace
}  // namespace braid::test
