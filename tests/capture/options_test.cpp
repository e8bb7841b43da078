#include <gmock/gmock.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "capture/kernel_model.hpp"
#include "record/doctor.hpp"
#include "record/etm/plan.hpp"
#include "support/process.hpp"
#include "symbols/find_function.hpp"

namespace braid::test {

[[gnu::used]] int filtered(int first, int second) {
    return first + second;
}

[[gnu::used]] int filtered(int only) {
    return -only;
}

namespace {

using Machine = KernelModel::Machine;
using testing::HasSubstr;

/// The attributes as `config config2 config3 levels`, then any filter; or else the error.
std::string planned(KernelModel& kernel, const std::string& text) {
    const Workload workload(kernel.root() + "/program", {8});
    record::Options options{.etm = {text}, .etm_system = &kernel};
    options.find_function = [](const std::string&, const std::string& name, bool) {
        using Found = std::vector<std::pair<std::uint64_t, std::uint64_t>>;
        return name == "sum<int, 2>(int, int)" ? Found{{0x401010, 0x10}}
               : name == "main"                ? Found{{0x401040, 0x20}}
                                               : Found{};
    };
    try {
        const record::EtmPlan plan = record::plan_etm(options, workload.path);
        const perf_event_attr& fields = plan.attributes.fields;
        EXPECT_EQ(fields.type, 9U);
        EXPECT_EQ(fields.size, plan.attributes.config(3) ? 136U : 112U);
        std::string result = hexadecimal(fields.config) + " " + hexadecimal(fields.config2) + " " +
                             hexadecimal(plan.attributes.config(3)) + " " + (fields.exclude_user ? "" : "u") +
                             (fields.exclude_kernel ? "" : "k") +
                             (plan.filter.empty() ? "" : " " + plan.filter);
        for (std::size_t at = 0; (at = result.find(kernel.root())) != std::string::npos;) {
            result.erase(at, kernel.root().size());
        }
        return result;
    } catch (const Error& error) {
        return error.what();
    }
}

TEST(EtmOptions, YieldTheirBitsAndFilters) {
    const std::map<Machine, std::vector<std::pair<std::string, std::string>>> cases = {
        {Machine::etm3,
         {{"", "0x10000000 0x0 0x0 u"},
          {"cycles,no-timestamps,sink=etb0,kernel", "0x1000 0x11AA22BB 0x0 k"}}},
        {Machine::ptm, {{"return-stack", "0x30000000 0x0 0x0 u"}}},
        {Machine::etm4,
         {{"", "0x10004000 0x0 0x0 u"},
          {"user,kernel", "0x10004000 0x0 0x0 uk"},
          {"no-timestamps", "0x4000 0x0 0x0 u"},
          {"no-context-ids", "0x10000000 0x0 0x0 u"},
          {"cycles", "0x10005000 0x0 0x0 u"},
          {" Cycles = 64 ,", "0x10005000 0x0 0x40 u"},
          {"return-stack", "0x30004000 0x0 0x0 u"},
          {"branch-broadcast", "0x10004100 0x0 0x0 u"},
          {"sink=tmc_etf0", "0x10004000 0x5D3C0A41 0x0 u"},
          {"cs_etm/timestamp,@tmc_etr0/u", "0x10004000 0xA6509EAE 0x0 u"},
          {"cs_etm/timestamp=0,contextid=0,cycacc,cc_threshold=8,retstack/", "0x20001000 0x0 0x8 uk"},
          {"cs_etm/autofdo,preset=3/k,bundle", "0x10004003 0x7A2F5C1100000000 0x0 k"},
          {"function=main", "0x10004000 0x0 0x0 u filter 0x1040/0x1f@/program"},
          {"function=sum<int, 2>(int, int),function=main",
           "0x10004000 0x0 0x0 u filter 0x1010/0xf@/program,filter 0x1040/0x1f@/program"},
          {"range=0x401000-0x401020,range=0x401020+0x20,function=main",
           "0x10004000 0x0 0x0 u filter 0x1000/0x5f@/program"},
          {"binary", "0x10004000 0x0 0x0 u filter 0x1000/0x83@/program"},
          {"start=main,stop=0x401080", "0x10004000 0x0 0x0 u start 0x1040@/program,stop 0x1080@/program"},
          {"function=schedule@kernel", "0x10004000 0x0 0x0 k filter 0xffff800080001000/0x1ff"}}},
        // This kernel has the thread's ID in bit 15, and has moved the timestamp.
        {Machine::ete,
         {{"", "0x8010 0x0 0x0 u"},
          {"cs_etm/timestamp=5,contextid1/u", "0x4050 0x0 0x0 u"},
          {"cycles=4,branch-broadcast,binary", "0x9110 0x0 0x4 u filter 0x1000/0x83@/program"}}}};
    for (const auto& [machine, options] : cases) {
        KernelModel kernel(machine);
        for (const auto& [text, expected] : options) {
            EXPECT_EQ(planned(kernel, text), expected) << text;
        }
    }
}

TEST(EtmOptions, AreRefusedByName) {
    struct Case {
        Machine machine;
        std::string options;
        std::string message;
        std::string file;
        std::string content;
    };
    const Case cases[] = {
        {Machine::etm3, "context-ids", "'context-ids' on cpu0 (ETMv3.5): the kernel's ETMv3 driver"},
        {Machine::etm3, "branch-broadcast", "'branch-broadcast' on cpu0"},
        {Machine::etm3, "return-stack", "'return-stack' on cpu0 (ETMv3.5): ETMCCER bit 23"},
        {Machine::etm3, "cycles=16", "'cycles=16' on cpu0"},
        {Machine::etm3, "function=main", "'function=main' on cpu0"},
        {Machine::etm3, "cs_etm/contextid1/u", "'contextid1' on cpu0"},
        {Machine::etm3, "timestamps", "'timestamps' on cpu1", "cpu1/mgmt/etmccer", "0x0"},
        {Machine::etm4, "timestamps", "TRCIDR0.TSSIZE", "cpu1/trcidr/trcidr0", "0xea1"},
        {Machine::etm4, "timestamps", "TRCIDR5.NUMCNTR", "cpu1/trcidr/trcidr5", "0x0"},
        {Machine::etm4, "cycles", "'cycles' on cpu1", "cpu1/trcidr/trcidr0", "0x28000e21"},
        {Machine::etm4, "cs_etm/retstack/u", "'return-stack' on cpu1", "cpu1/trcidr/trcidr0", "0x28000ca1"},
        {Machine::etm4, "branch-broadcast", "TRCIDR0.TRCBB", "cpu1/trcidr/trcidr0", "0x28000e81"},
        {Machine::etm4, "context-ids", "TRCIDR2.CIDSIZE", "cpu1/trcidr/trcidr2", "0x408"},
        {Machine::etm4, "cycles=64", "'cycles=64': this kernel's cs_etm has no 'cc_threshold'",
         "format/cc_threshold", ""},
        {Machine::etm4, "cycles=2", "its lowest threshold is 4"},
        {Machine::etm4, "cs_etm/contextid2/u", "'contextid2' on cpu0"},
        {Machine::etm4, "cs_etm/preset=16/u", "'preset': the most that it takes is 15"},
        {Machine::etm4, "cs_etm/speed/u", "has no 'speed'"},
        {Machine::etm4, "sink=etb0", "the sinks here are tmc_etf0, tmc_etr0"},
        {Machine::etm4, "range=0x401000+4,range=0x401010+4,range=0x401020+4",
         "need 6 address comparators, and it has 4"},
        {Machine::etm4, "function=main,stop=main", "either ranges or start and stop points"},
        {Machine::etm4, "stop=main", "'stop=main' without start="},
        {Machine::etm4, "start=main,stop=0x401040", "start= and stop= at one address"},
        {Machine::etm4, "function=absent", "has no such function"},
        {Machine::etm4, "range=0x1000+4", "is at 0x401000-0x401084"},
        {Machine::etm4, "range=401000-401010", "begin with 0x"},
        {Machine::etm4, "user,function=schedule@kernel", "unless 'kernel' is given too"},
        {Machine::etm4, "cylces", "'cylces' is not known"},
        {Machine::ete, "context-ids", "'context-ids' on cpu1 (ETE 1.0): a kernel at EL2",
         "cpu1/trcidr/trcidr2", "0x488"},
        {Machine::ete, "return-stack,branch-broadcast", "'return-stack' on cpu0"},
        {Machine::ete, "", "there is no CoreSight here", "type", ""},
        {Machine::ptm, "", "on Armv7, coresight-etm3x for the first, and coresight-etb10", "type", ""},
    };
    for (const Case& test : cases) {
        KernelModel kernel(test.machine);
        if (!test.file.empty()) kernel.set(test.file, test.content);
        EXPECT_THAT(planned(kernel, test.options), HasSubstr(test.message)) << test.options;
    }
}

TEST(EtmOptions, PointsFollowOneThread) {
    KernelModel kernel(Machine::etm4);
    record::Options options{.etm = {"start=schedule@kernel"}, .etm_system = &kernel};
    const record::EtmPlan plan = record::plan_etm(options, "");
    EXPECT_TRUE(plan.has_thread_buffers && !plan.attributes.fields.inherit);
    EXPECT_THAT(plan.warnings, testing::ElementsAre(HasSubstr("implies per-thread")));
    options.whole_system = true;
    EXPECT_THAT([&] { record::plan_etm(options, ""); },
                testing::ThrowsMessage<UsageError>(HasSubstr("'start=schedule@kernel' with -a")));
}

TEST(EtmOptions, DefaultsYieldToTheWeakestUnit) {
    KernelModel kernel(Machine::etm4);
    kernel.set("cpu1/trcidr/trcidr0", "0xea1");
    kernel.set("cpu1/trcidr/trcidr2", "0x408");
    EXPECT_EQ(planned(kernel, ""), "0x0 0x0 0x0 u");
    write_file(kernel.root() + "/sys/devices/system/cpu/cpu1/online", "0\n");
    EXPECT_EQ(planned(kernel, ""), "0x10004000 0x0 0x0 u");
}

TEST(EtmOptions, Armv7TracesBothLevelsWhereItCannotTellThemApart) {
    KernelModel secure(Machine::etm3);
    secure.is_secure = true;
    EXPECT_EQ(planned(secure, ""), "0x10000000 0x0 0x0 uk");
    EXPECT_EQ(planned(secure, "kernel"), "0x10000000 0x0 0x0 uk");
    EXPECT_THAT(record::plan_etm({.etm = {"no-context-ids"}, .etm_system = &secure}, "").warnings,
                testing::ElementsAre(HasSubstr("in the Secure state, so both are traced")));
    KernelModel first(Machine::ptm);
    first.set("cpu0/mgmt/etmidr", "0x411cf301");
    EXPECT_EQ(planned(first, ""), "0x10000000 0x0 0x0 uk");
}

TEST(EtmOptions, KnowTheCoresThatMisstateTheirLowestThreshold) {
    KernelModel kernel(Machine::etm4);
    const auto become = [&](const std::string& core) {
        for (const std::string cpu : {"cpu0", "cpu1"}) {
            kernel.set(cpu + "/trcidr/trcidr3", "0xd7b0100");
            write_file(kernel.root() + "/sys/devices/system/cpu/" + cpu + "/regs/identification/midr_el1",
                       core);
        }
    };
    become("0x00000000413fd0c1\n");  // Neoverse N1 r3p1
    EXPECT_EQ(planned(kernel, "cycles=4"), "0x10005000 0x0 0x4 u");
    become("0x00000000410fd083\n");  // Cortex-A72
    EXPECT_THAT(planned(kernel, "cycles=4"), HasSubstr("its lowest threshold is 256"));
}

TEST(EtmOptions, FindFunctionsByTheirSourceNames) {
    const auto count = [](const std::string& name) {
        return symbols::find_function("/proc/self/exe", name, true).size();
    };
    EXPECT_EQ(count("braid::test::filtered"), 2U);
    EXPECT_EQ(count("braid::test::filtered(int, int)"), 1U);
    EXPECT_EQ(count("_ZN5braid4test8filteredEi"), 1U);
    EXPECT_EQ(count("braid::test::filter"), 0U);
}

TEST(EtmOptions, FailBeforeTheCommandWithoutCoreSight) {
    if (access("/sys/bus/event_source/devices/cs_etm", F_OK) == 0)
        GTEST_SKIP() << "this machine has CoreSight";
    const TemporaryFolder folder;
    for (Command command :
         {Command{build_path("bin/braid"), "record"}, Command{build_path("bin/braid-record")}}) {
        command.insert(command.end(), {"-o", folder / "trace", "--etm", "--etm=cs_etm/timestamp,@tmc_etr0/u",
                                       "--", "touch", folder / "ran"});
        const Outcome outcome = run(command);
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(
            outcome.errors,
            HasSubstr("there is no CoreSight here (/sys/bus/event_source/devices/cs_etm is missing)"));
        EXPECT_NE(access((folder / "ran").c_str(), F_OK), 0);
        EXPECT_NE(access((folder / "trace").c_str(), F_OK), 0);
    }
    EXPECT_EQ(run_braid({"record", "--etm=cylces", "true"}).status, 2);
}

TEST(Doctor, ReportsEachPartWithItsFix) {
    const Outcome outcome = run({build_path("bin/braid-record"), "doctor"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.output,
                testing::ContainsRegex("Clock\n  ok .* ns a reading\n.*perf events.*tracefs\n.*CoreSight\n"));
    const std::vector<std::string> lines = split_lines(outcome.output);
    for (std::size_t index = 0; index < lines.size(); ++index) {
        if (lines[index].starts_with("  missing")) {
            EXPECT_THAT(lines.at(index + 1), HasSubstr("fix: "));
        }
    }

    KernelModel kernel(Machine::etm4);
    kernel.set("cpu1/trcidr/trcidr0", "0x28000c81");
    write_file(kernel.root() + "/sys/bus/coresight/devices/tmc_etf0/enable_sink", "1\n");
    const std::string report = record::examine_machine(kernel.root());
    EXPECT_THAT(report, HasSubstr("with timestamps, cycles (from 4), context-ids, return-stack, "
                                  "branch-broadcast, 2 address ranges\n"));
    EXPECT_THAT(report, testing::ContainsRegex(
                            "cpu1: ETMv4.[0-9] with timestamps, cycles .from 4., context-ids, 2 address"));
    EXPECT_THAT(report, HasSubstr("sinks: tmc_etf0, tmc_etr0\n"));
    EXPECT_THAT(report,
                HasSubstr("fix: run 'echo 0 | sudo tee /sys/bus/coresight/devices/tmc_etf0/enable_sink'"));
    kernel.set("sinks/z\x1b[2J", "0x9");
    EXPECT_THAT(record::examine_machine(kernel.root()), HasSubstr("tmc_etr0, z\\x1b[2J\n"));
    kernel.set("type", "");
    EXPECT_THAT(record::examine_machine(kernel.root()),
                HasSubstr("fix: run 'sudo modprobe -a coresight-etm4x"));
}

}  // namespace
}  // namespace braid::test
