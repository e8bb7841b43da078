#include <regex>

#include "firmware/reading.hpp"

namespace braid::test {
namespace {

std::string three_lines() {
    return ItmWriter()
        .sync()
        .text(0, "a\n")
        .after(100)
        .text(0, "b\n")
        .after(900)
        .text(0, "c\n")
        .after(50)
        .bytes;
}

TEST_F(Firmware, ACountIsNeverShownAsATime) {
    const std::regex time(R"(\d ?(ns|us|ms|s)\b|\d\.\d{9})");
    const std::string untimed = ItmWriter().sync().enter(15).sample(2).leave(15).bytes;
    for (const auto& [trace, unit] : {std::pair(busy_itm_trace(2000), "ticks"), {untimed, "bytes"}}) {
        for (const char* command : {"print", "report", "info"}) {
            const std::string output = braid(command, trace).output;
            EXPECT_THAT(output, HasSubstr(unit)) << command;
            EXPECT_FALSE(std::regex_search(output, time)) << output;
        }
        EXPECT_EQ(report(trace)["time_unit"], unit);
        EXPECT_THAT(braid("print", trace, {"--format", "csv"}).errors, HasSubstr(unit));
        const Outcome exported = braid("export", trace, {"--to", "chrome", "-o", "-"});
        EXPECT_THAT(exported.errors, HasSubstr("is written as a nanosecond"));
        EXPECT_THAT(exported.output, HasSubstr("[1 ns = 1 "));
    }
    for (const char* command : {"print", "report", "info"}) {
        const std::string output = braid(command, busy_itm_trace(2000), {"--frequency", "72MHz"}).output;
        EXPECT_THAT(output, Not(HasSubstr("ticks")));
        EXPECT_TRUE(std::regex_search(output, time)) << output;
    }
}

TEST_F(Firmware, ARangeCountsFromTheEnd) {
    const auto letters = [&](const Command& options) {
        std::string found;
        for (const std::string& line : print(three_lines(), options)) {
            found += line[line.size() - 2];
        }
        return found;
    };
    EXPECT_EQ(letters({"--from", "-50ticks"}), "bc");
    EXPECT_EQ(letters({"--from", "-49ticks"}), "c");
    EXPECT_EQ(letters({"--from", "1ticks", "--to", "-1ticks"}), "b");
    EXPECT_EQ(letters({"--frequency", "50MHz", "--from", "-1us"}), "bc");
    EXPECT_EQ(letters({"--frequency", "50MHz", "--from", "-1h", "--to", "-2us"}), "a");
    EXPECT_THAT(braid("print", three_lines(), {"--from", "-1us"}).errors, HasSubstr("give --frequency"));
    const Outcome exported =
        braid("export", three_lines(), {"--to", "chrome", "--to", "-60ticks", "-o", "-"});
    EXPECT_THAT(exported.output, HasSubstr("\"a\""));
    EXPECT_THAT(exported.output, Not(HasSubstr("\"b\"")));
}

TEST_F(Firmware, ARangeCountsFromTheEndOfAPerfData) {
    const std::string folder = source_path("examples/calls");
    const auto run_on = [&](Command command) {
        command.insert(command.end(), {folder + "/simulated.data", "--sysroot", folder});
        return run_braid(command).output;
    };
    const std::int64_t end = json::parse(run_on({"info", "--json"}))["end"];
    for (const Command& command : {Command{"print"}, {"report"}, {"export", "--to", "lcov", "-o", "-"}}) {
        const auto from = [&](const std::string& time) {
            Command ranged = command;
            ranged.insert(ranged.end(), {"--from", time});
            return run_on(ranged);
        };
        EXPECT_EQ(from("-100ns"), from("@" + std::to_string(end - 100))) << command[0];
        EXPECT_NE(from("-100ns"), run_on(command)) << command[0];
    }
    EXPECT_THAT(run_on({"decode", "--calls", "--from", "-10ns"}), HasSubstr("_start (already running)"));
}

TEST_F(Firmware, ABufferMayComeThroughAPipe) {
    const Outcome piped = run_braid({"print", "-", "--protocol", "itm", "-j", "1"}, busy_itm_trace(200'000));
    EXPECT_EQ(piped.output, braid("print", busy_itm_trace(200'000), {"-j", "2"}).output);
    EXPECT_GT(piped.output.size(), 200'000U);
}

TEST_F(Firmware, WrongOptionsSayWhatToDo) {
    const std::string buffer = folder_ / "swo.bin";
    const std::string perf_data = source_path("examples/calls/simulated.data");
    write_file(buffer, three_lines());
    const std::tuple<Command, int, const char*> cases[] = {
        {{"report", buffer}, 1, "with --protocol or --core"},
        {{"report", buffer, "--protocol", "itm", "--frequency", "0"}, 2, "at least 1Hz"},
        {{"report", buffer, "--protocol", "itm", "--frequency", "fast"}, 2, "is not a frequency"},
        {{"report", buffer, "--protocol", "itm", "--from", "5bytes"}, 2, "this trace's times are ticks"},
        {{"report", buffer, perf_data, "--protocol", "itm"}, 2, "give --frequency"},
        {{"report", perf_data, "--frequency", "1MHz"}, 2, "describe themselves"},
        {{"report", buffer, "--core", "cortex-m7", "--protocol", "etm4", "--strict"},
         1,
         "no trace was found"},
        {{"print", buffer, "--follow", "--from", "-1s"}, 2, "cannot count from it"},
    };
    for (const auto& [command, status, message] : cases) {
        const Outcome outcome = run_braid(command);
        EXPECT_EQ(outcome.status, status) << message;
        EXPECT_THAT(outcome.errors, HasSubstr(message));
    }
}

}  // namespace
}  // namespace braid::test
