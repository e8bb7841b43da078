#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "emulation.hpp"
#include "execution/capture.hpp"
#include "symbols/elf_file.hpp"
#include "symbols/symbol_table.hpp"

namespace braid::test {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;

struct Port {
    std::string firmware;
    std::string core;
};

/// A call of `mark`.
struct Marked {
    std::string task;
    /// As `sensor;delay;mark`, from the task's own function.
    std::string stack;
};

class Firmware : public testing::TestWithParam<Port> {
protected:
    using Part = std::span<const Executed>;

    void SetUp() override {
        std::optional<Emulation> made = emulate(GetParam().firmware, GetParam().core.starts_with("cortex-m"));
        if (!made) GTEST_SKIP() << "needs qemu-system-arm and arm-linux-gnueabihf-gcc";
        emulation = std::move(*made);
        all = emulation.instructions;
        const symbols::ElfFile file(emulation.image);
        mark = *symbols::SymbolTable(file).address_of("mark");
        for (const symbols::SymbolEntry& symbol : file.symbols(*file.find_section(".symtab"))) {
            if (symbol.name == "stacks") stacks = symbol.value;
        }
    }

    /// Trace is lost between the parts.
    void save(const std::vector<Part>& parts) {
        const bool is_etm3 = GetParam().core == "cortex-m3" || GetParam().core == "cortex-r5";
        std::string bytes;
        for (const Part& part : parts) {
            bytes +=
                (is_etm3 ? encode_etm3 : encode_etm4)(part, emulation.is_microcontroller, !bytes.empty());
        }
        write_file(folder / "trace.bin", bytes);
        truth.clear();
        const char* const tasks[] = {"sensor", "logger",
                                     GetParam().firmware == "twins" ? "logger" : "network", "background"};
        for (const Part& part : parts) {
            for (const Executed& each : part) {
                if (each.address == mark) truth.emplace_back(tasks[(each.stack_pointer - stacks) / 1024]);
            }
        }
    }

    /// It ends where a call of `mark` is neither about to be traced nor just was.
    Part part(std::size_t first, std::size_t count) const {
        const auto is_near_mark = [&](std::size_t index) {
            return std::ranges::any_of(all.subspan(index - 8, 9), [&](const Executed& each) {
                return each.address == mark || each.next == mark;
            });
        };
        std::size_t end = std::min(first + count, all.size() - 1);
        while (is_near_mark(end)) {
            --end;
        }
        return all.subspan(first, end - first);
    }

    std::string braid(const std::string& verb, const Command& options = {}) const {
        Command command = {verb,      folder / "trace.bin", "--core", GetParam().core, "--framing", "none",
                           "--image", emulation.image};
        command.insert(command.end(), options.begin(), options.end());
        const Outcome outcome = run_braid(command);
        EXPECT_EQ(outcome.status, 0) << outcome.errors;
        return outcome.output;
    }

    /// From the timeline. Every end must fit its beginning.
    std::vector<Marked> marks() const {
        std::map<std::string, std::string> names;
        for (const std::string& line : split_lines(braid("decode", {"--calls"}))) {
            const std::size_t id = line.rfind(' ');
            if (line.starts_with("# ")) names[line.substr(id + 1)] = line.substr(2, id - 2);
        }
        std::vector<Marked> found;
        std::map<std::string, std::vector<std::string>> open;
        for (const std::string& line :
             split_lines(braid("print", {"--format", "jsonl", "-e", "braid:call:*"}))) {
            std::vector<std::string>& stack = open[json_field(line, "tid")];
            const std::string function = json_field(line, "function");
            if (json_field(line, "name") == "braid:call:end") {
                EXPECT_TRUE(!stack.empty() && stack.back() == function) << line;
                if (!stack.empty()) stack.pop_back();
                continue;
            }
            stack.push_back(function);
            if (function != "mark" || line.find(R"("partial":true)") != line.npos) continue;
            Marked& added = found.emplace_back(Marked{names[json_field(line, "tid")]});
            for (const std::string& each : stack) {
                if (each != "z_thread_entry") added.stack += (added.stack.empty() ? "" : ";") + each;
            }
        }
        return found;
    }

    /// Each call must be its own task's with its true callers, or be left open. Returns how many are.
    std::size_t count_unknown_marks() const {
        const std::set<std::string> possible = {
            "sensor;checksum;mark",          "sensor;delay;mark",          "logger;checksum;mark",
            "logger;receive;checksum;mark",  "logger;receive;delay;mark",  "network;delay;mark",
            "network;receive;checksum;mark", "network;receive;delay;mark", "background;checksum;mark",
            "background;delay;mark"};
        const std::vector<Marked> found = marks();
        EXPECT_EQ(found.size(), truth.size());
        std::size_t unknown = 0;
        for (std::size_t index = 0; index < std::min(found.size(), truth.size()); ++index) {
            const auto& [task, stack] = found[index];
            const bool is_unknown = task == "unknown task" || task.starts_with("ETM");
            unknown += is_unknown;
            if (!is_unknown) {
                EXPECT_THAT(task, AnyOf(truth[index], truth[index] + " (one of several)")) << index;
            }
            EXPECT_TRUE(std::ranges::any_of(possible,
                                            [&](const std::string& whole) {
                                                return whole.starts_with(truth[index]) &&
                                                       whole.ends_with(stack);
                                            }))
                << index << ": " << stack << " in " << truth[index];
        }
        return unknown;
    }

    Emulation emulation;
    Part all;
    std::uint64_t mark = 0;
    std::uint64_t stacks = 0;
    /// The task of each call of `mark`, by its stack pointer.
    std::vector<std::string> truth;
    TemporaryFolder folder;
};

std::string name_of_port(const testing::TestParamInfo<Port>& port) {
    return port.param.firmware + "_" + port.param.core.substr(port.param.core.find('-') + 1);
}

class RtosTasks : public Firmware {};

INSTANTIATE_TEST_SUITE_P(Ports, RtosTasks,
                         testing::Values(Port{"pendsv", "cortex-m3"}, Port{"pendsv", "cortex-m7"},
                                         Port{"handler", "cortex-r5"}, Port{"handler", "cortex-r52"},
                                         Port{"helper", "cortex-r5"}, Port{"scheduler", "cortex-r5"},
                                         Port{"scheduler", "cortex-r52"}, Port{"function", "cortex-r5"}),
                         name_of_port);

TEST_P(RtosTasks, EachCallIsItsOwnTasksAndBootCodeStandsAlone) {
    save({part(0, all.size())});
    ASSERT_GT(truth.size(), 200U);
    EXPECT_LE(count_unknown_marks(), 2U);

    std::set<std::string> threads;
    for (const std::string& line : split_lines(braid("export", {"--to", "folded", "-o", "-"}))) {
        const std::string thread = line.substr(0, line.find(';'));
        if (line.find(";main") != line.npos) {
            EXPECT_THAT(line, StartsWith(thread + ";reset;main"));
        } else if (line.find(";mark") != line.npos && thread != "unknown task") {
            EXPECT_THAT(line.substr(thread.size()),
                        AnyOf(StartsWith(";" + thread), StartsWith(";z_thread_entry;" + thread)));
            threads.insert(thread);
        }
        if (line.find("count_tick") != line.npos) {
            EXPECT_THAT(line,
                        HasSubstr(emulation.is_microcontroller ? ";tick_handler;on_tick;count_tick"
                                                               : ";vectors;irq_handler;on_tick;count_tick"));
        }
        EXPECT_LT(std::ranges::count(line, ';'), 12) << line;
    }
    EXPECT_THAT(threads, UnorderedElementsAre("sensor", "logger", "network", "background"));
}

TEST_P(RtosTasks, ATraceMayStartAndEndAnywhere) {
    std::size_t unknown = 0;
    std::size_t total = 0;
    for (std::size_t first = 5000; first < 8000; first += 97) {
        SCOPED_TRACE(first);
        save({part(first, 12000 + first)});
        unknown += count_unknown_marks();
        total += truth.size();
        if (HasFailure()) return;
    }
    EXPECT_LT(unknown, total / 50);
}

TEST_P(RtosTasks, TasksAreKnownAgainAfterLostTrace) {
    std::vector<Part> parts;
    for (std::size_t first = 0; first + 9000 < all.size(); first += 9000) {
        parts.push_back(part(first, 8000));
    }
    save(parts);
    EXPECT_LT(count_unknown_marks(), truth.size() / 10);
    std::set<std::string> sensors;
    for (const std::string& line : split_lines(braid("decode", {"--calls"}))) {
        if (line.starts_with("# sensor")) sensors.insert(line);
    }
    EXPECT_EQ(sensors.size(), 1U);
}

class RtosTwins : public Firmware {};

INSTANTIATE_TEST_SUITE_P(Ports, RtosTwins, testing::Values(Port{"twins", "cortex-m7"}), name_of_port);

TEST_P(RtosTwins, TasksThatCannotBeToldApartSaySo) {
    save({part(0, all.size())});
    EXPECT_LE(count_unknown_marks(), truth.size() / 50);
    const std::vector<Marked> found = marks();
    EXPECT_THAT(found, Contains(testing::Field(&Marked::task, "logger (one of several)")));
    EXPECT_THAT(found, Each(testing::Field(&Marked::task, Not("logger"))));
}

class RtosCommands : public Firmware {};

INSTANTIATE_TEST_SUITE_P(Ports, RtosCommands,
                         testing::Values(Port{"pendsv", "cortex-m7"}, Port{"helper", "cortex-r5"}),
                         name_of_port);

TEST_P(RtosCommands, ShowTheSameThreads) {
    save({part(0, all.size())});
    const std::string report = braid("report");
    EXPECT_THAT(report, AllOf(HasSubstr("Threads"), HasSubstr("  logger 1001 "), Not(HasSubstr("sudo")),
                              Not(HasSubstr("braid record")), Not(HasSubstr("braid doctor"))));
    EXPECT_THAT(braid("decode", {"--calls"}), HasSubstr("# logger 1001\n"));
    EXPECT_THAT(braid("export", {"--to", "chrome", "--frequency", "1000000", "-o", "-"}),
                HasSubstr(R"("args":{"name":"logger"})"));

    // A window has the threads of the whole trace.
    const std::vector<std::string> whole = split_lines(braid("decode", {"--calls", "--format", "jsonl"}));
    const std::vector<std::string> window = split_lines(
        braid("decode", {"--calls", "--format", "jsonl", "--from", "20000ns", "--to", "30000ns"}));
    std::set<std::string> marked;
    const auto describe = [](const std::string& line) {
        return json_field(line, "time") + " " + json_field(line, "tid");
    };
    const auto is_mark = [](const std::string& line) {
        return json_field(line, "function") == "mark" && json_field(line, "name") == "call";
    };
    for (const std::string& line : whole) {
        if (is_mark(line)) marked.insert(describe(line));
    }
    ASSERT_GT(std::ranges::count_if(window, is_mark), 20);
    for (const std::string& line : window) {
        EXPECT_TRUE(!is_mark(line) || marked.contains(describe(line))) << line;
    }
}

TEST_P(RtosCommands, RunningTimeIsAllThatWasTracedAndNoWaitSpansLostTrace) {
    save({part(0, 9000), part(20000, 9000)});
    const nlohmann::json report = nlohmann::json::parse(braid("report", {"--json"}));
    std::int64_t running = 0;
    const auto traced = report["profiles"][0]["total"].get<std::int64_t>();
    for (const nlohmann::json& thread : report["threads"]) {
        running += thread["running"].get<std::int64_t>();
    }
    // The timeline ends at the last call or return.
    EXPECT_THAT(running, AllOf(testing::Le(traced), testing::Gt(traced - 1000)));
    // Each task that was waiting at the loss comes back without a length for that wait.
    std::size_t unmeasured = 0;
    for (const std::string& line : split_lines(braid("print", {"-e", "braid:switch"}))) {
        unmeasured += line.find("logger") != line.npos && line.ends_with("on CPU");
    }
    EXPECT_EQ(unmeasured, 2U);
}

TEST_P(RtosCommands, ZerosAfterTheTraceAreNoDamage) {
    save({part(0, all.size())});
    const std::string calls = braid("decode", {"--calls", "--strict"});
    write_file(folder / "trace.bin", read_file(folder / "trace.bin") + std::string(5000, '\0'));
    EXPECT_EQ(braid("decode", {"--calls", "--strict"}), calls);
    EXPECT_THAT(braid("report", {"--strict"}), HasSubstr("Nothing was lost"));
}

}  // namespace
}  // namespace braid::test
