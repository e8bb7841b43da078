#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "execution/capture.hpp"

namespace braid::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::uint32_t main_thread = 0x20000100;
constexpr std::uint32_t worker_thread = 0xa0000100;
constexpr std::uint32_t idle_thread = 0x20000300;

/// How one version of Zephyr lays its events out.
struct Dialect {
    const char* name;
    int timestamp_size;
    int id_size;
    bool has_names;
    const char* ready;
    const char* pend;
};

class ZephyrTrace : public testing::TestWithParam<Dialect> {
protected:
    void SetUp() override {
        const auto integer = [](int size) {
            return "integer { size = " + std::to_string(8 * size) + "; align = 8; signed = false; }";
        };
        metadata =
            "/* CTF 1.8 */\ntypealias integer { size = 8; align = 8; signed = false; encoding = ASCII; } := "
            "letter;\n"
            "trace { major = 1; minor = 8; byte_order = le; };\nstream { event.header := struct { " +
            integer(GetParam().timestamp_size) + " timestamp; " + integer(GetParam().id_size) +
            " id; }; };\n";
        for (std::size_t index = 0; index < events.size(); ++index) {
            metadata += "event { name = " + events[index] + "; id = " + std::to_string(0x10 + index) + ";";
            if (events[index].starts_with("thread"))
                metadata += " fields := struct { " + integer(4) + " thread_id;" +
                            (GetParam().has_names ? " letter name[20];" : "") + " };";
            metadata += " };\n";
        }
    }

    void put(std::uint64_t value, int size) {
        for (int index = 0; index < size; ++index) {
            stream += static_cast<char>(value >> 8 * index);
        }
    }

    /// A timestamp of 32 bits wraps 250 µs after the start.
    void add(std::uint64_t microseconds, const std::string& event, std::uint32_t thread = 0) {
        put((std::uint64_t{1} << 32) - 250'000 + 1000 * microseconds, GetParam().timestamp_size);
        put(0x10 + (std::ranges::find(events, event) - events.begin()), GetParam().id_size);
        if (!event.starts_with("thread")) return;
        put(thread, 4);
        std::string name = thread == main_thread ? "main" : thread == idle_thread ? "idle" : "unknown";
        name.resize(20);
        if (GetParam().has_names) stream += name;
    }

    void add_switch(std::uint64_t microseconds, std::uint32_t previous, std::uint32_t next) {
        add(microseconds, "thread_switched_out", previous);
        add(microseconds, "thread_switched_in", next);
    }

    /// `main` starts a worker, which preempts it. Both then wait, and an interrupt wakes the worker, which
    /// ends.
    void add_history() {
        add(0, "thread_switched_in", main_thread);
        add(10, "thread_create", worker_thread);
        add(10, GetParam().ready, worker_thread);
        add_switch(20, main_thread, worker_thread);
        add(90, GetParam().pend, worker_thread);
        add_switch(100, worker_thread, main_thread);
        add_switch(200, main_thread, idle_thread);
        add(300, "isr_enter");
        add(310, GetParam().ready, worker_thread);
        add(340, "isr_exit");
        add_switch(350, idle_thread, worker_thread);
        add(360, GetParam().ready, main_thread);
        add(390, "thread_abort", worker_thread);
        add_switch(400, worker_thread, main_thread);
        add(500, "idle");
    }

    Outcome braid(const std::string& verb, const Command& options = {}, const std::string& file = "") const {
        write_file(folder / "metadata", metadata);
        write_file(folder / "channel0_0", stream);
        Command command = {verb, folder / file, "--strict"};
        command.insert(command.end(), options.begin(), options.end());
        Outcome outcome = run_braid(command);
        EXPECT_EQ(outcome.status, 0) << outcome.errors;
        return outcome;
    }

    /// For each thread, the microseconds that it was running, runnable, blocked, and off CPU.
    static std::vector<std::string> states_in(const std::string& report) {
        std::vector<std::string> states;
        const nlohmann::json parsed = nlohmann::json::parse(report);
        for (const nlohmann::json& thread : parsed["threads"]) {
            std::string& text = states.emplace_back();
            for (const char* state : {"running", "runnable", "blocked", "off_cpu"}) {
                text += (text.empty() ? "" : " ") + std::to_string(thread[state].get<std::int64_t>() / 1000);
            }
        }
        return states;
    }

    const std::vector<std::string> events = {"thread_switched_out", "thread_switched_in", "thread_create",
                                             "thread_abort",        GetParam().ready,     GetParam().pend,
                                             "isr_enter",           "isr_exit",           "idle"};
    std::string metadata;
    std::string stream;
    TemporaryFolder folder;
};

INSTANTIATE_TEST_SUITE_P(Versions, ZephyrTrace,
                         testing::Values(Dialect{"nameless", 4, 1, false, "thread_ready", "thread_pending"},
                                         Dialect{"narrow", 4, 1, true, "thread_ready", "thread_pending"},
                                         Dialect{"wide", 8, 2, true, "thread_sched_ready",
                                                 "thread_sched_pend"}),
                         [](const auto& each) { return std::string(each.param.name); });

TEST_P(ZephyrTrace, GivesThreadsStatesAndInterrupts) {
    add_history();
    const std::string text = braid("report", {"--json"}).output;
    EXPECT_THAT(states_in(text), ElementsAre("220 120 160 0", "150 0 0 150", "130 50 210 0"));
    const nlohmann::json report = nlohmann::json::parse(text);
    EXPECT_EQ(report["threads"][0]["tid"], main_thread);
    EXPECT_EQ(report["threads"][0].value("name", ""), GetParam().has_names ? "main" : "");
    EXPECT_FALSE(report["threads"][2].contains("name"));
    EXPECT_EQ(report["spans"][0]["name"], "isr");
    EXPECT_EQ(report["spans"][0]["total"], 40'000);
    EXPECT_EQ(report["wake_up_latency"]["count"], 3);
    EXPECT_THAT(braid("report").output, AllOf(Not(HasSubstr("sudo")), Not(HasSubstr("braid "))));

    // An event is that of the thread on the processor, wherever reading starts.
    const std::string line =
        braid("print", {"--format", "jsonl", "-e", "isr_enter", "--from", "250us"}).output;
    EXPECT_EQ(json_field(line, "tid"), std::to_string(idle_thread));
}

TEST_P(ZephyrTrace, AnExportSaysTheSame) {
    add_history();
    const TemporaryFolder other;
    braid("export", {"--to", "ctf", "-o", other / "copy"});
    const std::string exported = run_braid({"report", other / "copy", "--json"}).output;
    EXPECT_EQ(states_in(exported), states_in(braid("report", {"--json"}).output));
    EXPECT_THAT(exported, Not(HasSubstr("sudo")));
    EXPECT_THAT(braid("export", {"--to", "chrome", "-o", "-"}).output, HasSubstr(R"("name":"isr")"));
}

TEST_P(ZephyrTrace, WithoutWakeUpsAWaitIsNotDivided) {
    add(0, "thread_switched_in", main_thread);
    add_switch(100, main_thread, idle_thread);
    add_switch(400, idle_thread, main_thread);
    EXPECT_THAT(states_in(braid("report", {"--json"}).output), ElementsAre("300 0 0 0", "100 0 0 300"));
    EXPECT_THAT(braid("report").output, AllOf(HasSubstr("CONFIG_TRACING_ISR"), HasSubstr("thread_ready")));
}

TEST_P(ZephyrTrace, AnAddressThatIsUsedAgainIsAnotherThread) {
    add_history();
    add(500, "thread_create", worker_thread);
    add_switch(600, main_thread, worker_thread);
    add(607, "idle");
    EXPECT_THAT(states_in(braid("report", {"--json"}).output),
                ElementsAre(testing::_, testing::_, "130 50 210 0", "7 0 0 0"));
}

TEST_P(ZephyrTrace, ADumpMayEndInZerosAndBeNamedItself) {
    add_history();
    const std::string whole = braid("report").output;
    ASSERT_THAT(whole, HasSubstr("Nothing was lost"));
    const std::size_t size = stream.size();
    for (const std::size_t padding : {1, 4, 9, 4096}) {
        stream.resize(size + padding);
        EXPECT_EQ(braid("report").output, whole) << padding;
    }
    EXPECT_EQ(braid("report", {}, "channel0_0").output, whole);

    write_file(folder / "channel0_0", stream + "more");
    EXPECT_THAT(run_braid({"report", folder.path()}).output, HasSubstr("damaged"));
}

TEST_P(ZephyrTrace, AnEventThatAnInterruptOvertakesIsNoWrap) {
    add(0, "thread_switched_in", main_thread);
    add(100, "isr_enter");
    add(120, "isr_exit");
    // Versions with wide timestamps lock interrupts meanwhile.
    add(GetParam().timestamp_size == 4 ? 99 : 120, "idle");
    add(4'000'000, "idle");
    EXPECT_THAT(states_in(braid("report", {"--json"}).output), ElementsAre("4000000 0 0 0"));
}

}  // namespace
}  // namespace braid::test
