#include <gtest/gtest.h>

#include "script.hpp"
#include "support/ctf_sample.hpp"
#include "support/machine.hpp"

namespace braid::test {
namespace {

std::vector<std::string> printed_lines(const Command& arguments) {
    return split_lines(output_of(braid_command(Command{"print", "--format", "csv"} + arguments)));
}

/// A trace as LTTng writes it, whose events have the contexts that `contexts` declares.
void write_lttng_trace(const std::string& folder, const std::string& domain, const std::string& contexts,
                       const std::string& events, const std::string& stream) {
    write_file(folder + "/metadata", R"(/* CTF 1.8 */
typealias integer { size = 32; signed = true; } := i32;
trace { major = 1; minor = 8; byte_order = le; };
clock { name = monotonic; freq = 1000000000; };
env { )" + domain + R"( };
stream {
    packet.context := struct { i32 cpu_id; };
    event.header := struct { i32 id; integer { size = 64; map = clock.monotonic.value; } timestamp; };
    event.context := struct { )" + contexts +
                                         " }; };\n" + events);
    write_file(folder + "/channel0_0", integer_bytes(0, 4) + stream);
}

std::string header_of(int id, int time) {
    return integer_bytes(id, 4) + integer_bytes(time, 8);
}

TEST(Threads, AKernelEventBelongsToTheThreadOnItsProcessor) {
    const auto task = [](const std::string& name, int tid) { return name + '\0' + integer_bytes(tid, 4); };
    const auto change = [&](int time, const std::string& from, const std::string& to) {
        return header_of(0, time) + from + integer_bytes(1, 4) + to;
    };
    const auto tick = [](int time) { return header_of(1, time) + integer_bytes(time, 4); };
    const TemporaryFolder folder;
    const std::string trace = folder / "kernel";
    write_lttng_trace(trace, R"(domain = "kernel"; tracer_name = "lttng-modules";)", "", R"(
event { name = sched_switch; id = 0;
        fields := struct { string prev_comm; i32 prev_tid; i32 prev_state; string next_comm; i32 next_tid; }; };
event { name = tick; id = 1; fields := struct { i32 n; }; };)",
                      tick(50) + change(100, task("swapper", 0), task("ann", 10)) + tick(200) + tick(300) +
                          change(400, task("ann", 10), task("bob", 11)) + tick(500));
    const auto count = [&](const Command& filter) {
        return printed_lines(Command{trace, "-e", "tick"} + filter).size() - 1;
    };
    EXPECT_EQ(count({"--where", "$tid == 10"}), 2);
    EXPECT_EQ(count({"--where", "$thread == \"bob\" && n == 500"}), 1);
    EXPECT_EQ(count({"--where", "$tid >= 0"}), 3);
    EXPECT_EQ(count({"--where", "$thread == \"ann\" && n == 300", "--from", "@250"}), 1);
}

TEST(Threads, LttngsContextTellsNamespacesApart) {
    const auto event = [](int id, int time, int inode) {
        return header_of(id, time) + integer_bytes(1, 4) + integer_bytes(1, 4) + integer_bytes(inode, 8) +
               integer_bytes(0x40, 8);
    };
    const TemporaryFolder folder;
    const std::string trace = folder / "ust";
    write_lttng_trace(trace, R"(domain = "ust"; tracer_name = "lttng-ust";)",
                      "i32 _vpid; i32 _vtid; integer { size = 64; } _pid_ns;", R"(
event { name = "lttng_ust_cyg_profile:func_entry"; id = 0; fields := struct { integer { size = 64; } _addr; }; };
event { name = "lttng_ust_cyg_profile:func_exit"; id = 1; fields := struct { integer { size = 64; } _addr; }; };)",
                      event(0, 100, 7) + event(0, 200, 8) + event(1, 400, 7) + event(1, 900, 8));
    expect_values(report_of({trace})["spans"][0], R"({"count":2, "min":300, "max":700})");
}

TEST(Threads, AProcessKeepsItsNamesAfterItsMainThreadAndManyChildrenEnd) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Recording recording;
    ASSERT_EQ(recording.record({"--functions"}, {build_path("tests/report/lives"), "outlive"}).status, 0);
    const Json spans = report_of({recording.trace})["spans"];
    expect_values(row_with(spans, "name", "in_child"), R"({"count":1100})");
    expect_values(row_with(spans, "name", "after_children"), R"({"count":1})");
}

TEST(Threads, PrintAndReportAgreeAfterAJump) {
    SKIP_WITHOUT_PERF_EVENTS();
    const Recording recording;
    ASSERT_EQ(recording.record({"--functions"}, {build_path("tests/report/lives"), "jump"}).status, 0);
    const Json spans = report_of({recording.trace})["spans"];
    expect_values(row_with(spans, "name", "jump_out"), R"({"count":0, "unfinished":1})");
    const auto total = row_with(spans, "name", "land")["total"].get<std::int64_t>();
    EXPECT_GE(total, 20'000'000);
    const std::string text = output_of(braid_command({"print", recording.trace}));
    const std::size_t end = text.find("} land ");
    ASSERT_NE(end, std::string::npos) << text;
    const double shown = std::stod(text.substr(end + 7));
    EXPECT_NEAR(shown, static_cast<double>(total) / (total < 1'000'000'000 ? 1e6 : 1e9), 0.0011) << text;
}

TEST(Threads, SamplesWithoutTimesMakeAProfile) {
    SKIP_WITHOUT_PERF_EVENTS();
    const TemporaryFolder folder;
    const std::string trace = folder / "perf.data";
    // With a ring for each processor, the samples of a thread that moved could come before its mappings.
    output_of({"perf", "record", "-N", "--no-bpf-event", "--no-timestamp", "--per-thread", "-e",
               "cpu-clock:u", "-o", trace, build_path("tests/report/lives"), "spin"});
    expect_values(report_of({trace}), R"({"profiles/0/functions/0/name":"spin"})");
    EXPECT_NE(output_of(braid_command({"export", trace, "--to", "folded", "-o", "-"})).find("lives;spin "),
              std::string::npos);
}

}  // namespace
}  // namespace braid::test
