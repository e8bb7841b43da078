// Simulated traces of real programs, against what QEMU executed and what the programs say of themselves.

#include <nlohmann/json.hpp>
#include <set>

#include "simulate/decoded.hpp"
#include "simulate/opencsd_client.hpp"
#include "simulate/simulation.hpp"

namespace braid::test {
namespace {

ByThread<std::uint64_t> executed_by(const simulate::Execution& execution) {
    ByThread<std::uint64_t> addresses;
    for (const simulate::Stretch& stretch : execution.stretches) {
        std::vector<std::uint64_t>& list = addresses[execution.threads[stretch.thread]];
        for (const std::uint32_t block : stretch.blocks) {
            const std::vector<std::uint64_t>& instructions = execution.blocks[block].instructions;
            list.insert(list.end(), instructions.begin(), instructions.end());
        }
    }
    return addresses;
}

void expect_exact_paths(ByThread<execution::Step> steps, const simulate::Execution& execution) {
    EXPECT_EQ(steps.size(), execution.threads.size());
    for (const auto& [thread, addresses] : executed_by(execution)) {
        expect_exact_path(steps[thread], addresses);
    }
}

/// Takes each context ID as a thread.
ByThread<execution::Step> steps_from(const CApi& api, const std::string& folder) {
    const snapshot::Snapshot snapshot = snapshot::read_snapshot(folder);
    std::map<unsigned, std::vector<execution::Step>*> lists;
    ByThread<execution::Step> steps;
    for (const auto& [type, source, values] : observe(api, snapshot, snapshot.buffers.at(0), {})) {
        if (type == OCSD_GEN_TRC_ELEM_PE_CONTEXT) lists[source] = &steps[std::int64_t(values[0])];
        if (type != OCSD_GEN_TRC_ELEM_INSTR_RANGE) continue;
        lists.at(source)->push_back({.start = values[0],
                                     .end = values[1],
                                     .count = std::uint32_t(values[2]),
                                     .size = std::uint8_t(values[3] & 7)});
    }
    return steps;
}

void expect_true_callers(const std::vector<CallSeen>& calls) {
    const std::map<std::string, std::set<std::string>> callers = {
        {"landed", {"escape"}}, {"escape", {"main"}},         {"dispatch", {"work"}},
        {"mix", {"checksum"}},  {"measure", {"main"}},        {"recovered", {"measure", "main"}},
        {"release", {"area"}},  {"area", {"measure", "area"}}};
    for (const auto& [function, caller] : calls) {
        const auto allowed = callers.find(function);
        if (allowed != callers.end() && !allowed->second.contains(caller))
            FAIL() << caller << " called " << function;
    }
}

class Simulated : public testing::TestWithParam<Scenario> {};

// One test for each run, since running QEMU is most of its time.
TEST_P(Simulated, DecodersRecoverWhatRan) {
    SKIP_WITHOUT_PROGRAM(GetParam());
    const Simulation simulation(GetParam());
    if (!GetParam().per_thread) {
        SCOPED_TRACE("OpenCSD");
        expect_exact_paths(steps_from(CApi::opencsd(), simulation / "snapshot"), simulation.execution);
    }
    const ByThread<execution::Step> steps = decode_steps(simulation / "perf.data");
    expect_exact_paths(steps, simulation.execution);
    if (GetParam().perf_can_decode()) expect_same_branches_as_perf(simulation / "perf.data", steps);

    const std::vector<CallSeen> calls = decode_calls(simulation / "perf.data", "/tests/simulate/");
    expect_counted_calls(calls, read_file(simulation / "output"));
    expect_true_callers(calls);
}

INSTANTIATE_TEST_SUITE_P(, Simulated, testing::ValuesIn(scenarios()), testing::PrintToStringParamName());

struct Processor {
    std::string name;
    std::string triple;
};

void PrintTo(const Processor& processor, std::ostream* out) {
    *out << processor.name;
}

class SimulatedOn : public testing::TestWithParam<Processor>, public TemporaryFolder {
protected:
    void SetUp() override { SKIP_WITHOUT_PROGRAM(Scenario{.program = GetParam().name + "/calls"}); }

    void build(const std::string& source, const Command& options) const {
        Command command = {"env", "-C", path(),    GetParam().triple + "-gcc",
                           "-g",  "-o", "program", source_path("tests/simulate/programs/" + source)};
        command.insert(command.end(), options.begin(), options.end());
        const Outcome outcome = run(command);
        ASSERT_EQ(outcome.status, 0) << outcome.errors;
    }

    void trace_program(const std::string& form) const {
        const Outcome outcome =
            run({build_path("tools/braid-simulate"), "--to", form, "-o", *this / "trace", *this / "program"});
        ASSERT_EQ(outcome.status, 0) << outcome.errors;
    }
};

TEST_P(SimulatedOn, CoverageAgreesWithGcov) {
    build("covered.c", {"--coverage"});
    trace_program("perf");
    const Outcome counted =
        run({"env", "-C", path(), GetParam().triple + "-gcov", "--stdout", "program-covered.gcda"});
    // The trace that is compared is of a build without gcov's counters.
    build("covered.c", {});
    trace_program("perf");
    const Outcome exported = run_braid({"export", *this / "trace", "--to", "lcov", "-o", *this / "lcov"});
    ASSERT_EQ(exported.status, 0) << exported.errors;
    expect_same_coverage(read_file(*this / "lcov"), counted.output);
}

TEST_P(SimulatedOn, AnEventLiesInsideTheFunctionThatEmittedIt) {
    const char* targets = std::getenv("BRAID_TARGETS");
    if (!targets || !std::strstr(targets, GetParam().name.c_str()))
        GTEST_SKIP() << "run ./dev test --targets " << GetParam().name;
    build("emits.c",
          {"-O2", "-I" + source_path("include"), build_path("../" + GetParam().name + "/lib/libbraid.a")});
    trace_program("recording");
    const Outcome printed = run_braid({"print", *this / "trace", "--format", "jsonl", "--strict"});
    ASSERT_EQ(printed.status, 0) << printed.errors;

    std::map<std::string, std::vector<std::string>> stacks;
    std::size_t events = 0;
    for (const std::string& line : split_lines(printed.output)) {
        const std::string name = value_in(line, "name");
        const std::string function = value_in(line, "function");
        std::vector<std::string>& stack = stacks[value_in(line, "tid")];
        if (name == "test:inside") {
            ++events;
            EXPECT_EQ(stack.empty() ? "" : stack.back(), function) << line;
        } else if (function == "weigh" || function == "pack") {
            EXPECT_NE(value_in(line, "timing"), "unaligned");
            if (name == "braid:call:begin") stack.push_back(function);
            if (name == "braid:call:end" && !stack.empty()) stack.pop_back();
        }
    }
    EXPECT_EQ(events, 12U);
}

INSTANTIATE_TEST_SUITE_P(, SimulatedOn,
                         testing::Values(Processor{"aarch64", "aarch64-linux-gnu"},
                                         Processor{"armv7", "arm-linux-gnueabihf"}),
                         testing::PrintToStringParamName());

TEST(Simulator, RepeatsARunAsNewProcesses) {
    SKIP_WITHOUT_PROGRAM(scenarios().front());
    Scenario scenario = scenarios().front();
    scenario.options.least_size = 200 << 10;
    const Simulation simulation(scenario);
    EXPECT_GE(simulation.trace.size, 200U << 10);
    const std::vector<CallSeen> calls = decode_calls(simulation / "perf.data", "/tests/simulate/");
    EXPECT_EQ(std::ranges::count(calls, "main", &CallSeen::function),
              std::ssize(simulation.trace.repetitions));
}

TEST(Simulator, ManyJobsDecodeWhatOneDoes) {
    for (Scenario scenario : {scenarios()[1], scenarios()[2], scenarios()[5]}) {
        SKIP_WITHOUT_PROGRAM(scenario);
        scenario.options.least_size = 300 << 10;
        const Simulation simulation(scenario);
        for (Command question :
             std::initializer_list<Command>{{"report", "--json"},
                                            {"print", "--where", "depth < 4"},
                                            {"decode", "--calls", "--from", "200us", "--to", "900us"},
                                            {"decode"},
                                            {"decode", "--format", "jsonl", "--id", "0x10"},
                                            {"decode", "--format", "opencsd"},
                                            {"decode", "--format", "summary"},
                                            {"decode", "--packets"},
                                            {"export", "--to", "folded", "-o", "-"},
                                            {"export", "--to", "autofdo", "-o", "-"},
                                            {"export", "--to", "lcov", "-o", "-"}}) {
            question.insert(question.end(), {simulation / "perf.data", "-j", "1"});
            const Outcome alone = run_braid(question);
            question.back() = "6";
            const Outcome together = run_braid(question);
            ASSERT_EQ(alone.status, 0) << alone.errors;
            EXPECT_EQ(together.errors, alone.errors);
            expect_same_list(split_lines(together.output), split_lines(alone.output));
        }
    }
}

/// With a filter, each call is an event.
TEST(Simulator, RowsOfCallsSumToWhatTheirEventsDo) {
    for (Scenario scenario : scenarios()) {
        SKIP_WITHOUT_PROGRAM(scenario);
        scenario.options.least_size = 100 << 10;
        const Simulation simulation(scenario);
        const auto profile = [&](Command command) {
            command.push_back(simulation / "perf.data");
            return nlohmann::json::parse(run_braid(command).output).at("profiles").at(0);
        };
        EXPECT_EQ(profile({"report", "--json"}), profile({"report", "--json", "-e", "braid:*"}))
            << scenario.name;
    }
}

TEST(Simulator, SaysWhatItCannotSimulate) {
    SKIP_WITHOUT_PROGRAM(scenarios().front());
    const TemporaryFolder folder;
    const std::string program = scenarios().front().path();
    write_file(folder / "forks.c", "#include <unistd.h>\nint main(void) { return fork() < 0; }\n");
    ASSERT_EQ(run({"aarch64-linux-gnu-gcc", folder / "forks.c", "-o", folder / "forks"}).status, 0);
    const std::tuple<Command, int, std::string> cases[] = {
        {{folder / "forks"}, 1, "only one can be simulated"},
        {{folder / "forks.c"}, 1, "forks.c"},
        {{"--protocol", "ptm", program}, 2, "PTM cannot trace an aarch64 program"},
        {{"--to", "recording", program}, 1, "link it with braid's tracer"},
        {{"--cpus", "many", program}, 2, "'many' is not"}};
    for (auto [command, status, message] : cases) {
        command.insert(command.begin(), {build_path("tools/braid-simulate"), "-o", folder / "out"});
        const Outcome outcome = run(command);
        EXPECT_EQ(outcome.status, status);
        EXPECT_THAT(outcome.errors, testing::HasSubstr(message));
    }
}

TEST(Simulator, TheDemonstrationsCaptureHasItsCalls) {
    const std::string folder = source_path("examples/calls");
    const Outcome outcome =
        run_braid({"decode", folder + "/simulated.data", "--sysroot", folder, "--calls", "--strict"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.errors, "");
    EXPECT_THAT(outcome.output, testing::HasSubstr("tea::steep(int) (tail call)"));
}

}  // namespace
}  // namespace braid::test
