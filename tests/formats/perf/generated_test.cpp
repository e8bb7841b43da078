#include <gmock/gmock.h>
#include <linux/perf_event.h>

#include <random>

#include "formats/perf/writer.hpp"
#include "formats/tracepoint/printed.hpp"
#include "support/files.hpp"

namespace braid::test {
namespace {

using testing::HasSubstr;

std::vector<std::string> script_of(const std::string& content, Command options = {}) {
    const TemporaryFolder folder;
    write_file(folder / "perf.data", content);
    options.insert(options.begin(), {"perf", "script", "--ns", "-i", folder / "perf.data"});
    return peer_lines(options);
}

PerfWriter two_tracepoints(Abi abi = {}) {
    return {abi, {PerfWriter::tracepoint(Kernel::mixed_id), PerfWriter::tracepoint(Kernel::switch_id)}};
}

/// Sample N is at N + 1 microseconds, and has minus N in `total`.
PerfWriter numbered_samples(int count) {
    PerfWriter writer = two_tracepoints();
    for (int number = 0; number < count; ++number) {
        writer.hit({(number + 1) * 1000ULL}, Kernel({}).mixed(41, number, "/tmp"));
    }
    return writer;
}

TEST(PerfData, ReadsTracepointsOfEveryByteOrderAndWordSizeAsPerfDoes) {
    for (const Abi abi : all_abis) {
        SCOPED_TRACE(abi.name());
        const Kernel kernel(abi);
        PerfWriter writer = two_tracepoints(abi);
        writer.name({500}, "alpha").hit({3000, 41, 1}, kernel.mixed(41, 9, "/etc/hosts"));
        writer.hit({2000, 41, 2, 1}, kernel.sched_switch(41, 42)).end_round();
        const auto lines = script_of(writer.file());
        ASSERT_EQ(lines.size(), 2U);
        EXPECT_THAT(lines[0],
                    testing::ContainsRegex(R"(alpha +41 \[002\] +0.000002000: +sched:sched_switch)"));
        for (const auto& content : {writer.file(), writer.pipe()}) {
            const Printed printed = print_trace("-", {"--strict"}, content);
            ASSERT_EQ(printed.column("/name"), Json::array({"sched:sched_switch", "demo:mixed"}));
            EXPECT_EQ(compare_named_values(printed.events[0]["fields"], lines[0]), 7);
            EXPECT_EQ(
                printed.events[1],
                Json::parse(R"({"time": 3000, "name": "demo:mixed", "pid": 40, "tid": 41, "cpu": 1, "fields":
                {"total": -9, "path": "/etc/hosts", "loads": [1, 9], "note": "rel", "pair": [-2, 3]}})"));
            EXPECT_THAT(lines[1], HasSubstr("path=/etc/hosts note=rel"));
        }
    }
}

TEST(PerfData, ReadsEverySampleFieldAsPerfDoes) {
    for (const Abi abi : all_abis) {
        SCOPED_TRACE(abi.name());
        const auto content = every_sample_field(abi).file();
        const auto lines = script_of(
            content,
            {"-G", "-F", "period,ip,brstack,uregs,iregs,weight,phys_addr,data_page_size,code_page_size"});
        ASSERT_EQ(lines.size(), 1U);
        EXPECT_THAT(lines[0],
                    testing::ContainsRegex(
                        "77 +11 +1234 .*0x61 .*0x62 .*SP:0x51 +IP:0x52 +0xa0/0xb0/M/-/-/9.* abc000 4K 2M"));
        Json fields = print_bytes(content, {"--strict"}).column("/fields")[0];
        // With a copy of the stack, the chain starts from the registers, and is cut for want of the binary.
        EXPECT_EQ(fields["callchain"][0]["ip"], 0x52);
        EXPECT_EQ(fields["callchain"].size(), 2U);
        const Json expected = Json::parse(R"({"ip": 4660, "period": 77, "raw": [1, 2, 3, 4],
            "branches": [{"from": 160, "to": 176, "mispredicted": 1, "predicted": 0, "in_transaction": 0, "abort": 0,
                          "cycles": 9, "type": 0, "speculation": 0, "new_type": 0, "privilege": 0}],
            "user_regs": {"sp": 81, "ip": 82}, "user_stack_size": 8, "weight": 11, "weight2": 2, "weight3": 3,
            "data_src": 322, "transaction": 5, "intr_regs": {"sp": 97, "ip": 98}, "phys_addr": 11255808, "cgroup": 6,
            "data_page_size": 4096, "code_page_size": 2097152, "aux_size": 8})");
        for (const auto& [name, value] : expected.items()) {
            EXPECT_EQ(fields[name], value) << name;
        }
    }
}

TEST(PerfData, GivesEachCounterOfAGroupItsOwnSampleAsPerfDoes) {
    const auto counter = [](std::uint64_t config) {
        return PerfWriter::Event{PERF_TYPE_HARDWARE, config, PERF_SAMPLE_READ,
                                 PERF_FORMAT_GROUP | PERF_FORMAT_ID};
    };
    PerfWriter writer({}, {counter(PERF_COUNT_HW_CPU_CYCLES), counter(PERF_COUNT_HW_INSTRUCTIONS)});
    writer.sample({1000}, writer.start().u64(2).u64(10).u64(100).u64(4).u64(101).bytes());
    writer.sample({2000}, writer.start().u64(2).u64(25).u64(100).u64(4).u64(101).bytes());
    using testing::ContainsRegex;
    EXPECT_THAT(script_of(writer.file(), {"-F", "event,period"}),
                testing::ElementsAre(ContainsRegex("10 +cycles"), ContainsRegex("4 +instructions"),
                                     ContainsRegex("15 +cycles")));
    const Printed printed = print_bytes(writer.file());
    EXPECT_EQ(printed.column("/name"), Json({"cycles", "instructions", "cycles"}));
    EXPECT_EQ(printed.column("/fields/period"), Json({10, 4, 15}));
    EXPECT_EQ(print_bytes(writer.file(), {"--from", "@1500"}).column("/fields/period"), Json({15}));
}

TEST(PerfData, OrdersAnyDisorderWhetherCompressedOrNot) {
    std::vector<int> numbers(5000);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::shuffle(numbers.begin() + 1500, numbers.end(), std::mt19937(1));
    std::rotate(numbers.begin(), numbers.begin() + 1, numbers.begin() + 4000);
    PerfWriter writer = two_tracepoints();
    std::multimap<int, int> totals_by_time;
    for (const int number : numbers) {
        totals_by_time.emplace(number / 3, -number);
        // Three samples share each time, and must stay in the order written.
        writer.hit({number / 3 + 1ULL}, Kernel({}).mixed(41, number, "/tmp")).end_round();
    }
    Json expected = Json::array();
    for (const auto& [time, total] : totals_by_time) {
        expected.push_back(total);
    }
    for (const auto& content : {writer.file(), PerfWriter(writer).compress(81, 999).file(),
                                PerfWriter(writer).compress(83, 60'001).pipe()}) {
        EXPECT_TRUE(print_bytes(content, {"--strict"}).column("/fields/total") == expected);
    }
}

TEST(PerfData, SkipsWhatItDoesNotKnowByItsLength) {
    PerfWriter writer = two_tracepoints();
    writer.attribute_size = 256;
    writer.record(55, 0, "from a later kernel.....").record(200, 0, "from a later perf.......");
    writer.hit({1000}, Kernel({}).mixed(41, 1, "") + "a field that was appended");
    for (const auto& content : {writer.file(), writer.pipe()}) {
        EXPECT_EQ(print_bytes(content, {"--strict"}).column("/fields/total"), Json({-1}));
    }
}

TEST(PerfData, TurnsOtherRecordsIntoDerivedEvents) {
    for (const Abi abi : all_abis) {
        PerfWriter writer = two_tracepoints(abi);
        const auto task = writer.start().u32(40).u32(40).u32(42).u32(41).u64(0).bytes();
        writer.name({0}, "alpha").sideband(PERF_RECORD_FORK, 0, {10}, task);
        writer.sideband(PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, {20},
                        writer.start().u32(40).u32(41).u64(4096).u64(8192).u64(0).string("/bin/tea").bytes());
        writer.sideband(PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
                        {30, 42, 3}, "");
        writer.sideband(PERF_RECORD_EXIT, 0, {40}, task);
        const Printed printed = print_bytes(writer.pipe(), {"--strict"});
        ASSERT_EQ(printed.derived.size(), 5U);
        EXPECT_EQ(
            printed.derived[0],
            Json::parse(
                R"({"time": 10, "name": "braid:thread", "pid": 40, "tid": 41, "fields": {"name": "alpha"}})"));
        EXPECT_EQ(printed.derived[1]["fields"], Json({{"parent_pid", 40}, {"parent_tid", 41}}));
        EXPECT_EQ(printed.derived[2]["fields"]["path"], "/bin/tea");
        EXPECT_EQ(printed.derived[3],
                  Json::parse(R"({"time": 30, "name": "braid:switch", "pid": 40, "tid": 42, "cpu": 3,
                                                      "fields": {"direction": "out", "preempted": true}})"));
        EXPECT_EQ(printed.derived[4]["name"], "braid:exit");
        EXPECT_THAT(run_braid({"print", "-", "--from", "@25"}, writer.pipe()).output,
                    testing::ContainsRegex("alpha +42 "));
    }
}

TEST(PerfData, CountsEachLossOnce) {
    auto event = PerfWriter::tracepoint(Kernel::mixed_id);
    event.read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
    PerfWriter writer({}, {event});
    writer.sideband(PERF_RECORD_LOST, 0, {10}, writer.start().u64(100).u64(7).bytes());
    writer.sideband(PERF_RECORD_LOST_SAMPLES, 0, {20}, writer.start().u64(100).bytes());
    writer.sideband(PERF_RECORD_LOST_SAMPLES, 0, {0}, writer.start().u64(9).bytes());
    EXPECT_EQ(Json::parse(run_braid({"info", "--json", "-"}, writer.file()).output)["lost"], 109);
}

TEST(PerfData, NamesItsClock) {
    for (const Abi abi : all_abis) {
        PerfWriter writer = two_tracepoints(abi);
        writer.clock = CLOCK_BOOTTIME;
        EXPECT_THAT(run_braid({"info", "-"}, writer.pipe()).output, HasSubstr("CLOCK_BOOTTIME"));
    }
}

TEST(PerfData, GivesEverythingReadableFromADamagedFile) {
    const PerfWriter writer = numbered_samples(10);
    const std::size_t size = writer.records.size() / 10;
    const auto file = writer.file();
    const auto pipe = writer.pipe();
    const std::size_t in_file = file.find(writer.records);
    const std::size_t in_pipe = pipe.find(writer.records);
    const auto at = [](std::size_t offset) { return "offset " + std::to_string(offset) + ": "; };
    const struct {
        std::string content;
        std::size_t events;
        std::string warning;
    } cases[] = {
        {pipe.substr(0, pipe.size() - 5), 9, at(in_pipe + 9 * size) + "a record is cut short"},
        {pipe + std::string(5000, '\0'), 10, at(pipe.size()) + "found zeros"},
        {std::string(pipe).replace(in_pipe + size, size, size, '\0'), 9, at(in_pipe + size) + "found zeros"},
        {std::string(pipe).replace(in_pipe + 8, 1, "\x7f"), 9,
         at(in_pipe) + "skipped a record with an unknown event ID"},
        {PerfWriter(writer).hit({20'000}, "tiny").pipe(), 11,
         at(pipe.size()) + "a sample of demo:mixed is too short"},
        {file.substr(0, in_file + 3 * size + 20), 3, "the file ends"},
        {file.substr(0, file.size() - 80), 10, "descriptions that follow the records are missing"},
        {file.substr(0, file.size() - 80) + std::string(80, '\0'), 10,
         "descriptions that follow the records are missing"},
        {file.substr(0, in_file + 10 * size).replace(48, 8, 8, '\0'), 10,
         at(in_file) + "perf did not finish this file"},
    };
    for (const auto& [content, events, warning] : cases) {
        const Printed printed = print_bytes(content);
        EXPECT_EQ(printed.events.size(), events) << warning;
        EXPECT_THAT(printed.warnings, HasSubstr(warning));
        EXPECT_EQ(run_braid({"print", "-", "--strict"}, content).status, 1) << warning;
    }
    EXPECT_THAT(run_braid({"print", "-"}, file.substr(0, 30)).errors, HasSubstr("header cannot be read"));
    EXPECT_THAT(run_braid({"print", "-"}, pipe.substr(0, 30)).errors,
                HasSubstr("ends before it describes any"));
}

TEST(PerfData, TakesLostFormatsFromASysroot) {
    const PerfWriter writer = numbered_samples(3);
    const auto file = writer.file();
    const auto cut = file.substr(0, file.find(writer.records) + writer.records.size());
    const Printed raw = print_bytes(cut);
    EXPECT_EQ(raw.column("/name")[0], "tracepoint:11");
    EXPECT_THAT(raw.warnings, HasSubstr("give '--sysroot /'"));

    const TemporaryFolder root;
    write_file(
        root / "sys/kernel/tracing/events/demo/mixed/format",
        "name: mixed\r\nID: 11\r\n\r\nformat:\r\n\tfield:long total;\toffset:8;\tsize:8;\tsigned:1;\r\n");
    const Printed named = print_bytes(cut, {"--sysroot", root.path()});
    EXPECT_EQ(named.column("/name")[0], "demo:mixed");
    EXPECT_EQ(named.column("/fields/total"), Json({0, -1, -2}));
}

}  // namespace
}  // namespace braid::test
