#include <sstream>

#include "firmware/reading.hpp"

namespace braid::test {
namespace {

json corpus_report(const std::string& name, const std::string& core) {
    return json::parse(run_braid({"report", corpus_path(name), "--core", core, "--json"}).output);
}

TEST(RealFirmware, BlinkyAgreesWithArmsDecode) {
    SKIP_WITHOUT_CORPUS();
    std::map<std::uint64_t, json> writes;
    for (const json& event : parse_lines(run_braid({"print", corpus_path("firmware/blinky.swo"), "--protocol",
                                                    "itm", "--format", "jsonl"})
                                             .output)) {
        ASSERT_EQ(event["name"], "dwt:watchpoint0");
        writes[event["fields"]["value"]] = event;
    }
    EXPECT_EQ(writes.size(), 876U);

    // Arm's decoder skips to a synchronisation packet at the start and after damage, and its clock stands
    // still meanwhile.
    std::optional<std::int64_t> skipped;
    std::size_t compared = 0;
    for (const std::string& line : split_lines(read_file(corpus_path("firmware/blinky.swo.csv")))) {
        std::vector<std::string> cells;
        std::istringstream stream(line);
        for (std::string cell; std::getline(stream, cell, ',');) {
            cells.push_back(cell);
        }
        if (cells.at(2) != "dwt" || cells.at(4).empty()) {
            skipped.reset();
            continue;
        }
        const json& write = writes.at(std::stoull(cells[4], nullptr, 16));
        const std::int64_t difference = write["time"].get<std::int64_t>() - std::stoll(cells[0]);
        EXPECT_EQ(difference, skipped.value_or(difference)) << line;
        EXPECT_EQ(write["fields"]["pc"], std::stoull(cells.at(5), nullptr, 16)) << line;
        skipped = difference;
        ++compared;
    }
    EXPECT_EQ(compared, 527U);
}

TEST(RealFirmware, TheNoiseOfAResetIsOneGap) {
    SKIP_WITHOUT_CORPUS();
    const Outcome outcome =
        run_braid({"info", corpus_path("firmware/reset.swo"), "--protocol", "itm", "--json"});
    EXPECT_EQ(split_lines(outcome.errors).size(), 1U);
    const json counts = json::parse(outcome.output)["counts"];
    EXPECT_EQ(counts["dwt:wrap"], 26'132);
    EXPECT_FALSE(counts.contains("itm:message"));
    EXPECT_EQ(corpus_report("firmware/reset.swo", "cortex-m7")["watchpoints"].size(), 4U);
}

TEST(RealFirmware, TheReportNamesTheLongestInterrupt) {
    SKIP_WITHOUT_CORPUS();
    const std::string path = corpus_path("firmware/blinky-two-cores.etb");
    // From the packets: each is dated by the local timestamp that follows it.
    std::map<int, std::vector<json>> waiting;
    std::map<std::pair<int, int>, std::int64_t> entries;
    std::tuple<std::int64_t, int, int> longest;
    for (const json& element :
         parse_lines(run_braid({"decode", path, "--protocol", "itm", "--format", "jsonl"}).output)) {
        const int source = element["source"];
        if (element["fields"].contains("exception")) waiting[source].push_back(element["fields"]);
        if (element["name"] != "local_timestamp") continue;
        const std::int64_t time = element["fields"]["timestamp"];
        for (const json& packet : std::exchange(waiting[source], {})) {
            const int number = packet["exception"];
            if (packet["type"] == "exception_entry") entries[{source, number}] = time;
            if (packet["type"] == "exception_exit")
                longest = std::max(longest, {time - entries.at({source, number}), source, number});
        }
    }
    const auto [ticks, source, number] = longest;
    ASSERT_EQ(number, 15);
    const json found = corpus_report("firmware/blinky-two-cores.etb", "cortex-m7")["longest_interrupt"];
    EXPECT_EQ(json({found["name"], found["duration"], found["thread"]["tid"]}),
              json({"SysTick", ticks, source}));
    EXPECT_THAT(run_braid({"report", path, "--core", "cortex-m7"}).output,
                HasSubstr("The longest interrupt was SysTick: "));
}

TEST(RealFirmware, InstructionTraceWithoutItsCodeHasInterrupts) {
    SKIP_WITHOUT_CORPUS();
    const json found = corpus_report("swo/smoothieware.swo.bin", "cortex-m3");
    EXPECT_EQ(found["time_unit"], "instructions");
    std::map<std::string, int> counts;
    for (const json& span : found["spans"]) {
        counts[span["name"]] = span["count"];
    }
    // On its LPC1768 these are three timers, the ADC and the repetitive interrupt timer.
    for (const char* name : {"IRQ 1", "IRQ 2", "IRQ 3", "IRQ 22", "IRQ 29", "PendSV"}) {
        EXPECT_GT(counts[name], 0) << name;
    }
    EXPECT_EQ(counts.size(), 6U);
}

TEST(RealFirmware, TheWrongProtocolIsSuspected) {
    SKIP_WITHOUT_CORPUS();
    EXPECT_THAT(corpus_report("swo/smoothieware.swo.bin", "cortex-m7")["warnings"].dump(),
                HasSubstr("may not be ITM"));
    EXPECT_THAT(corpus_report("firmware/reset.swo", "cortex-m7")["warnings"].dump(),
                Not(HasSubstr("may not be ITM")));
}

TEST(RealSnapshots, NoTaskIsInventedWithoutASwitch) {
    SKIP_WITHOUT_CORPUS();
    // A handler skips the instruction that faulted, and Linux returns to user space.
    for (const std::string name : {"texit-poe2", "juno_r1_1"}) {
        const Outcome outcome = run_braid({"print", corpus_path("coresight/" + name), "-e", "braid:switch"});
        EXPECT_EQ(outcome.status, 0) << name;
        EXPECT_EQ(outcome.output, "") << name;
    }
}

TEST(RealSnapshots, TheProfileOfARangeHasEveryInstructionInIt) {
    SKIP_WITHOUT_CORPUS();
    const auto total = [](const std::string& name) {
        const std::string path = corpus_path("coresight/" + name);
        std::uint64_t folded = 0;
        for (const std::string& line : split_lines(
                 run_braid({"export", path, "--from", "-100instructions", "--to", "folded", "-o", "-"})
                     .output)) {
            folded += std::stoull(line.substr(line.rfind(' ')));
        }
        EXPECT_EQ(json::parse(run_braid({"report", path, "--from", "-100instructions", "--json"})
                                  .output)["profiles"][0]["total"],
                  folded)
            << name;
        return folded;
    };
    EXPECT_EQ(total("armv8_1m_branches"), 96U);
    EXPECT_EQ(total("tc2-ptm-rstk-t32"), 99U);
}

}  // namespace
}  // namespace braid::test
