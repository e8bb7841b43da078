#include <gmock/gmock.h>

#include <map>

#include "support/machine.hpp"
#include "support/recording.hpp"

namespace braid::test {

using testing::HasSubstr;

std::vector<Printed> record_timer(const Recording& recording, const std::string& settings,
                                  const std::string& wraps) {
    const std::string device = recording / "device";
    write_file(device, std::string(12, '\xff'));
    const Outcome outcome = recording.record(
        {"--block", "--clock", "timer,device=" + device + ",offset=0x8,width=32,direction=down," + settings},
        {program("timer"), device, wraps});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return print_events(recording.trace, "test:reading");
}

TEST(Timer, SeventeenTicksAcrossTheWrapAtAnyScale) {
    const std::pair<const char*, std::int64_t> cases[] = {
        {"frequency=200MHz", 85}, {"frequency=200MHz,scale=4", 340}, {"frequency=1GHz,scale=3", 51}};
    for (const auto& [settings, nanoseconds] : cases) {
        const Recording recording;
        const std::vector<Printed> events = record_timer(recording, settings, "0");
        ASSERT_EQ(events.size(), 3U);
        EXPECT_EQ(events[2].time - events[1].time, nanoseconds) << settings;
        require_babeltrace_agrees(recording.trace);
    }
}

TEST(Timer, AThousandWrapsUnderThreadsAndSignals) {
    const Recording recording;
    const std::vector<Printed> events = record_timer(recording, "frequency=200MHz", "1000");
    ASSERT_GT(events.size(), 8100U);
    constexpr std::int64_t step = std::int64_t{1} << 29;
    std::map<std::int64_t, std::int64_t> previous;
    for (const Printed& event : events) {
        const std::int64_t ticks = (event.time - events.front().time) / 5;
        const std::int64_t before = event.number("before");
        // The true count at a writer's next event bounds this one's. The driver sets the timer just before
        // it.
        ASSERT_GE(ticks, before) << event.fields;
        ASSERT_EQ(ticks % step, 0);
        ASSERT_LE(previous[event.number("writer")], before + step) << event.fields;
        if (event.number("writer") == 0) {
            ASSERT_EQ(ticks, before);
        }
        previous[event.number("writer")] = ticks;
    }
    EXPECT_EQ(previous[0], std::int64_t{1000} << 32);
    EXPECT_EQ(previous.size(), 5U);
}

#ifdef __x86_64__
TEST(BuiltInClock, ACounterThatTheKernelDroppedIsNotUsed) {
    if (!can_unshare_mounts()) GTEST_SKIP() << "hiding a file of sysfs needs root";
    for (const auto& [offered, chosen] :
         {std::pair{"tsc-early hpet \n", "clock_gettime"}, {"hpet tsc \n", "tsc"}}) {
        const Recording recording;
        write_file(recording / "offered", offered);
        const char* script =
            "mount --bind \"$0\" /sys/devices/system/clocksource/clocksource0/available_clocksource && exec "
            "\"$@\"";
        const Outcome outcome = run(Command{"unshare", "-m", "sh", "-c", script, recording / "offered"} +
                                    recording.command({}, {"true"}));
        ASSERT_EQ(outcome.status, 0) << outcome.errors;
        EXPECT_THAT(read_file(recording.trace + "/events/0/metadata"),
                    HasSubstr(std::string("clock_source = \"") + chosen));
    }
}
#endif

/// Checks that the events are in order, and that the ends of the trace are as far apart as they really were.
std::vector<Printed> record_paced(const Recording& recording, const std::string& settings,
                                  const Command& arguments) {
    write_file(recording / "orders", std::string(24, '\0'));
    const Command clock{"--clock", "function,library=" + program("clocks.so") + settings};
    const Outcome outcome = run(Command{"env", "FICKLE_CLOCK=" + recording / "orders"} +
                                recording.command(clock, Command{program("paced")} + arguments));
    const std::vector<Printed> events = print_events(recording.trace, "test:paced");
    EXPECT_EQ(events.size(), 200U) << outcome.errors;
    for (std::size_t index = 0; index < events.size(); ++index) {
        EXPECT_EQ(events[index].number("sequence"), static_cast<std::int64_t>(index));
    }
    const auto error = [&](std::size_t first) {
        std::int64_t least =
            INT64_MAX;  // the least of several, since the program may be held up between its two clocks
        for (std::size_t index = first; index < first + 10; ++index) {
            least = std::min(least, events.at(index).time - events.at(index).number("system_time"));
        }
        return least;
    };
    EXPECT_LT(std::abs(error(190) - error(0)), 30'000'000);
    require_babeltrace_agrees(recording.trace);
    return print_events(recording.trace, "braid:clock_break");
}

TEST(BoardClock, AYearOfUptimeChangesNothing) {
    const Recording recording;
    EXPECT_THAT(record_paced(recording, ",frequency=3GHz", {"0", "0", "0"}), testing::IsEmpty());
    EXPECT_NEAR(static_cast<double>(print_events(recording.trace).front().time) / 1e9,
                static_cast<double>(time(nullptr)), 60);
}

TEST(BoardClock, JumpsAndAChangeOfRateLeaveTimesOrderedAndAreMarked) {
    for (const Command& turn : {Command{"300000000000", "0", "0"},
                                {"-300000000000", "0", "0"},
                                {"-30000000", "0", "0"},
                                {"0", "1", "0"}}) {
        SCOPED_TRACE(turn[0]);
        const Recording recording;
        const std::vector<Printed> breaks = record_paced(recording, "", turn);
        ASSERT_FALSE(breaks.empty());
        EXPECT_THAT(breaks[0].fields, HasSubstr("the counter jumped"));
    }
}

TEST(BoardClock, TheHeartbeatCountsWrapsWhileTheProgramIdles) {
    const Recording recording;
    // It wraps every 131 ms.
    record_paced(recording, ",name=microseconds,width=17,frequency=1MHz", {"0", "0", "1500"});
}

TEST(BoardClock, AHeldUpHeartbeatIsRepairedAndMarked) {
    const Recording recording;
    const std::vector<Printed> breaks =
        record_paced(recording, ",name=microseconds,width=17,frequency=1MHz", {"0", "0", "600", "stop"});
    ASSERT_FALSE(breaks.empty());
    EXPECT_THAT(breaks[0].fields, HasSubstr("heartbeat was held up"));
}

}  // namespace braid::test
