// Whole traces, and what it takes to keep them so.

#include <nlohmann/json.hpp>

#include <filesystem>

#include "guest/fixture.hpp"
#include "simulate/decoded.hpp"

namespace braid::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST_F(ArmGuest, CallsEqualTheProgramsOwnByDefault) {
    guest_->run_script(std::string(attach_function) + R"(
record calls -- busy calls 2000000
record threads -- busy threads 500000
attach attached 300000
record pipeline -- sh -c 'busy write 1000000 | busy read | cat | busy read >/dev/null'
record pinned -- taskset 2 busy calls 1000000
# With -a the watcher sleeps, and QEMU may then starve its processor for longer than the usual sink lasts.
record system -a --etm=buffer=16M -- busy threads 300000
chmod 777 .; SUDO_UID=1000 SUDO_GID=1000 record sudo -- busy threads 300000
)");
    const std::map<std::string, std::uint64_t> leaves = {{"calls", 2'000'000},    {"threads", 2'000'000},
                                                         {"attached", 1'200'000}, {"pinned", 1'000'000},
                                                         {"system", 1'200'000},   {"sudo", 1'200'000}};
    for (const auto& [trace, count] : leaves) {
        EXPECT_EQ(guest_->calls(trace, "leaf", trace == "system"), count) << messages(trace);
        EXPECT_THAT(messages(trace), Not(HasSubstr("warning")));
    }
    EXPECT_GT(std::filesystem::file_size(guest_->out("calls/etm.data")), 8U << 20)
        << "twice what the sink holds";
    EXPECT_EQ(guest_->calls("pipeline", "produce"), 1'000'000U);
    EXPECT_EQ(guest_->calls("pipeline", "consume"), 2'000'000U);

    const std::string report = guest_->read("calls", {"report"}).output;
    EXPECT_THAT(report, HasSubstr("Nothing was lost.\nbraid held the program "));
    EXPECT_THAT(report, HasSubstr(" 2,000,000  leaf\n"));
    const std::vector<Printed> holds = print_events(guest_->out("calls"), "braid:hold:*");
    EXPECT_GE(holds.size(), 2 * 8U);
    EXPECT_EQ(value_in(guest_->read("calls", {"report", "--json"}).output, "recorder_holds").front(), '{');
}

TEST_F(ArmGuest, AHoldIsNamedInTheExplanationOfWhatItDelayed) {
    write_file(guest_->job("scoped.c"), R"(#include <braid/trace.h>
        static volatile long sink;
        static void leaf(void) { sink = sink + 1; }
        static void (*volatile chosen)(void) = leaf;
        int main(void) { BRAID_SCOPE("work"); for (long count = 0; count < 1000000; ++count) chosen(); })");
    const Outcome built =
        run({"aarch64-linux-gnu-gcc", "-O2", "-static", "-I", source_path("include"), "-o",
             guest_->job("scoped"), guest_->job("scoped.c"), build_path("../aarch64/lib/libbraid.a")});
    ASSERT_EQ(built.status, 0) << built.errors;
    guest_->run_script("record trace -- scoped");
    const auto report = nlohmann::json::parse(guest_->read("trace", {"report", "--json"}).output);
    ASSERT_EQ(report["slowest"][0]["name"], "work");
    EXPECT_GT(report["slowest"][0]["waited_for_recorder"], 0);
    EXPECT_LE(report["slowest"][0]["waited_for_recorder"], report["recorder_holds"]["total"]);
}

TEST_F(ArmGuest, SignalsReloadsAndRealTimeThreadsLeaveTheCountsExact) {
    const std::string source = "tests/guest/programs/restless.c";
    guest_->add_program("restless", source, {"-O2"});
    guest_->add_program("first.so", source, {"-O2", "-shared", "-fPIC", "-DLEAF=first"});
    guest_->add_program("second.so", source, {"-O2", "-shared", "-fPIC", "-DLEAF=second"});
    guest_->run_script(R"(
record signals -- restless signals 1000000
record reload -- restless reload 100
record realtime -- restless realtime 3000000
)");
    EXPECT_EQ(guest_->calls("signals", "leaf"), 1'000'000U);
    EXPECT_GT(guest_->calls("signals", "on_alarm"), 10U);
    EXPECT_EQ(guest_->calls("signals", "__kernel_getrandom"), 0U);
    EXPECT_EQ(guest_->calls("reload", "first"), 50'000U);
    EXPECT_EQ(guest_->calls("reload", "second"), 50'000U);
    EXPECT_EQ(guest_->calls("realtime", "leaf"), 6'000'000U) << messages("realtime");
}

TEST_F(ArmGuest, ProcessorsMayGoAndComeAndTheSinkMayBeTaken) {
    guest_->run_script(R"(
online=/sys/devices/system/cpu/cpu1/online
record gone -- sh -c "echo 0 >$online; busy calls 2000000"
record late -- sh -c "echo 1 >$online; taskset 2 busy calls 1000"
echo 1 >/sys/bus/coresight/devices/tmc_etr0/enable_sink; echo 1 >/sys/bus/coresight/devices/etm0/enable_source
record taken --drop -- busy calls 1000
)");
    EXPECT_EQ(guest_->calls("gone", "leaf", true), 2'000'000U) << messages("gone");
    EXPECT_THAT(messages("late"), HasSubstr("cpu1 came online after the start"));
    EXPECT_THAT(messages("taken"), HasSubstr("another session may hold the sink"));
}

/// `busy` fails on any signal, and on a system call that is interrupted.
TEST_F(ArmGuest, HoldsDoNoHarmEvenIfTheRecorderDies) {
    const std::string log = guest_->run_script(R"(
record sleepers --etm=flush=1ms -- busy sleepers 1000000
for signal in KILL KILL KILL STOP; do
    rm -rf killed status
    braid-record -o killed --etm=flush=100us,bundle -- sh -c 'busy sleepers 3000000; echo $? >status' 2>/dev/null &
    until [ $(stat -c %s killed/etm.data 2>/dev/null || echo 0) -gt 500000 ]; do sleep 0.02; done
    kill -$signal $!
    until [ -s status ]; do sleep 0.1; done
    cat status
    kill -KILL $! 2>/dev/null || true
    wait $! 2>/dev/null || true
done
braid-record recover killed 2>/dev/null
)");
    EXPECT_EQ(log, "0\n0\n0\n0\n");
    EXPECT_EQ(guest_->calls("sleepers", "leaf"), 1'000'000U);
    EXPECT_THAT(messages("sleepers"), HasSubstr("held for"));
    // What was saved by then decodes from the copies alone.
    EXPECT_THAT(run_braid({"decode", guest_->out("killed"), "--calls", "--format", "summary"}).output,
                HasSubstr("  leaf  (busy)"));
    EXPECT_THAT(run({"perf", "buildid-list", "-i", guest_->out("killed/etm.data")}).output,
                HasSubstr("/job/busy"));
}

TEST_F(ArmGuest, DropNeverHoldsAndSaysWhatItMissed) {
    guest_->run_script(R"(
record fits --drop -- busy calls 400000
record flushed --drop --etm=flush=5ms -- busy calls 1000000
record unwatched --etm=flush=off,buffer=64k -- busy calls 2000000
)");
    EXPECT_EQ(guest_->calls("fits", "leaf"), 400'000U);
    for (const std::string trace : {"fits", "flushed", "unwatched"}) {
        EXPECT_FALSE(std::filesystem::exists(guest_->out(trace + "/etm-holds.tsv"))) << trace;
        // Whether the sink is emptied under the program depends on which processor the recorder is given.
        const bool is_whole = guest_->calls(trace, "leaf", true) == (trace == "fits"      ? 400'000
                                                                     : trace == "flushed" ? 1'000'000
                                                                                          : 2'000'000);
        if (is_whole) continue;
        EXPECT_THAT(messages(trace), testing::ContainsRegex("not traced during [0-9]+ flush|has gaps"));
        EXPECT_THAT(guest_->read(trace, {"report"}).output,
                    testing::ContainsRegex("Instruction trace has [0-9]+ gap"));
    }
    EXPECT_THAT(messages("unwatched"), HasSubstr("the sink kept only the last parts"));
}

TEST_F(ArmGuest, AnEtfKeepsUpAndAnEtbSaysHowMuchIsMissing) {
    guest_->run_script(R"(
record etf --etm=sink=tmc_etf0 -- busy threads 100000
record etb --etm=sink=etb0 -- busy calls 1000000
)");
    EXPECT_EQ(guest_->calls("etf", "leaf"), 400'000U) << messages("etf");
    EXPECT_THAT(guest_->calls("etb", "leaf", true),
                testing::AllOf(testing::Gt(1000U), testing::Lt(1'000'000U)));
    EXPECT_THAT(messages("etb"), testing::ContainsRegex("has gaps: of [0-9.]+ m?s of the run"));
    EXPECT_THAT(guest_->read("etb", {"report"}).output,
                testing::ContainsRegex("trace is missing for at least [0-9.]+ m?s of [0-9.]+ m?s"));
}

TEST_F(ArmGuest, WithoutPrivilegeATraceIsWholeOrSaysSo) {
    guest_->run_script(R"(
mkdir -p /etc; echo 'user:x:1000:1000::/:/bin/sh' >/etc/passwd; chmod 777 . /dev/shm
echo 2 >/proc/sys/kernel/perf_event_paranoid
su user -c 'ulimit -l 512; /job/braid-record -o shrunk --etm -- /job/busy calls 10000' 2>shrunk.log
su user -c 'ulimit -l 512; /job/braid-record -o refused --etm=buffer=16M -- true' 2>refused.log || true
su user -c '/job/braid-record -o threads --etm -- /job/busy threads 200000' 2>threads.log
)");
    EXPECT_THAT(messages("shrunk"), HasSubstr("KiB of instruction trace"));
    EXPECT_THAT(messages("refused"), HasSubstr("kernel.perf_event_mlock_kb"));
    const std::uint64_t calls = guest_->calls("threads", "leaf", true);
    EXPECT_LE(calls, 800'000U);
    EXPECT_THAT(messages("threads"), HasSubstr(calls == 800'000 ? "of instruction trace" : "or use sudo"));
}

/// No keeper prevents the driver's races here, and an ETF shows no sign of them.
TEST_F(ArmGuest, TurnsThatTheDriverLosesAreGaps) {
    guest_->run_script(R"(
for run in 0 1 2 3 4 5 6 7; do record $run --drop --etm=sink=tmc_etf0 -- busy threads 10000; done
record alone --drop --etm=sink=tmc_etf0 -- busy calls 10000
)");
    for (int run = 0; run < 8; ++run) {
        const std::string trace = std::to_string(run);
        if (guest_->calls(trace, "leaf", true) == 40'000) continue;
        EXPECT_THAT(messages(trace), testing::ContainsRegex("not traced during [0-9]+ flush|has gaps"));
        EXPECT_THAT(guest_->read(trace, {"report"}).output, Not(HasSubstr("Nothing was lost")));
    }
    EXPECT_EQ(guest_->calls("alone", "leaf"), 10'000U);
}

TEST_F(ArmGuest, CoverageAgreesWithGcov) {
    guest_->add_program("counting", "tests/simulate/programs/covered.c", {"--coverage"});
    guest_->add_program("plain", "tests/simulate/programs/covered.c", {});
    guest_->run_script("GCOV_PREFIX=/out GCOV_PREFIX_STRIP=99 counting\nrecord trace -- plain");
    std::filesystem::copy(guest_->job("counting-covered.gcno"), guest_->out(""));
    const Outcome gcov =
        run({"env", "-C", guest_->out(""), "aarch64-linux-gnu-gcov", "--stdout", "counting-covered.gcda"});
    expect_same_coverage(guest_->read("trace", {"export", "--to", "lcov", "-o", "-"}).output, gcov.output);
}

}  // namespace
}  // namespace braid::test
