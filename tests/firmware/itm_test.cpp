#include "coresight/samples.hpp"
#include "firmware/reading.hpp"

namespace braid::test {
namespace {

/// SysTick, preempted by IRQ 1, and then PendSV by tail-chaining.
std::string nested_interrupts() {
    ItmWriter itm;
    itm.sync().enter(15).after(1000).enter(17).after(100).leave(17).after(30).resume(15).after(10);
    return itm.leave(15).after(60).enter(14).after(6).leave(14).after(44).resume(0).after(12).bytes;
}

TEST_F(Firmware, ExceptionsNestAndTailChain) {
    EXPECT_THAT(print(nested_interrupts()),
                ElementsAre("0 ticks ITM 1 SysTick { number=15", "100 ticks ITM 1 IRQ 1 { number=17",
                            "130 ticks ITM 1 } IRQ 1 30 ticks", "140 ticks ITM 1 dwt:resume exception=15",
                            "200 ticks ITM 1 } SysTick 200 ticks",
                            "206 ticks ITM 1 PendSV { number=14 tail_chained=true",
                            "250 ticks ITM 1 } PendSV 44 ticks", "262 ticks ITM 1 dwt:resume exception=0"));
    const json found = report(nested_interrupts());
    EXPECT_THAT(span_rows(found), ElementsAre("SysTick 1×200", "PendSV 1×44", "IRQ 1 1×30"));
    EXPECT_EQ(found["spans"][0]["self"], 170);
    EXPECT_EQ(found["longest_interrupt"]["name"], "SysTick");
}

TEST_F(Firmware, ThePrescalerAndTheFrequencyScaleTimes) {
    EXPECT_EQ(span_rows(report(nested_interrupts(), {"--reg", "ITMTCR=0x203"}))[0], "SysTick 1×3200");
    EXPECT_EQ(span_rows(report(nested_interrupts(), {"--frequency", "8MHz"}))[0], "SysTick 1×25000");
}

TEST_F(Firmware, NothingIsMeasuredAcrossAnOverflowOrWithoutATimestamp) {
    ItmWriter itm;
    itm.sync().enter(15).after(50).overflow().leave(15).after(900).resume(0).after(10);
    itm.enter(15).after(50).leave(15).after(20).resume(0).after(10);
    // The return of the first is missing, and the trace ends before the timestamp of the last.
    itm.enter(11).after(50).resume(0).after(70).enter(14).after(50).leave(14);
    const json found = report(itm.bytes);
    EXPECT_THAT(span_rows(found), ElementsAre("SysTick 1×20 +1", "SVCall 0×0 +1", "PendSV 0×0 +1"));
    EXPECT_EQ(found["uncounted_gaps"], 1);
    EXPECT_EQ(found["end"], 1210);
    EXPECT_EQ(braid("report", itm.bytes, {"--strict"}).status, 1);
}

TEST_F(Firmware, GlobalTimestampsDateWhatHasNoLocalOnes) {
    constexpr std::uint64_t start = 5'000'000'000;
    ItmWriter itm;
    itm.sync().overflow().enter(15).global_timestamp(start).leave(15).global_timestamp(start + 70);
    // One timestamp for both ends says nothing of the time between them.
    itm.enter(14).leave(14).global_timestamp(start + 9000);
    const json found = report(itm.bytes);
    EXPECT_THAT(span_rows(found), ElementsAre("SysTick 1×70", "PendSV 0×0 +1"));
    EXPECT_EQ(found["start"], start);

    itm = {};
    itm.sync().enter(15).after(10).global_timestamp(start).leave(15).after(25, true);
    EXPECT_THAT(print(itm.bytes),
                ElementsAre("0 ticks ITM 1 SysTick { number=15", HasSubstr("itm:timestamp value=5000000000"),
                            "25 ticks ITM 1 } SysTick timing=\"delayed\" 25 ticks"));
}

TEST_F(Firmware, WritesJoinIntoLinesForEachPort) {
    ItmWriter itm;
    itm.sync().text(0, "boo").text(5, "in words\n", 4).after(10).text(0, "t\r\n\x1b[31mcafé\n").after(10);
    // Numbers that happen to be letters, among others that are not.
    itm.write(1, 'A', 4)
        .write(2, 'B', 1)
        .write(2, 3, 1)
        .write(2, 0xf9, 1)
        .after(10)
        .text(0, "pani")
        .after(10);
    EXPECT_THAT(print(itm.bytes), ElementsAre("0 ticks ITM 1 itm:line channel=5 text=\"in words\"",
                                              "10 ticks ITM 1 itm:line channel=0 text=\"boot\"",
                                              "10 ticks ITM 1 itm:line channel=0 text=\"\\x1b[31mcafé\"",
                                              "20 ticks ITM 1 itm:message channel=1 value=0x41 bits=32",
                                              "20 ticks ITM 1 itm:message channel=2 value=0x42 bits=8",
                                              "20 ticks ITM 1 itm:message channel=2 value=0x3 bits=8",
                                              "20 ticks ITM 1 itm:message channel=2 value=0xf9 bits=8",
                                              "30 ticks ITM 1 itm:line channel=0 text=\"pani\""));
    EXPECT_EQ(print(itm.bytes, {"-e", "itm:message"}).size(), 28U);
    const std::string text = braid("report", itm.bytes).output;
    EXPECT_THAT(text, HasSubstr("\\x1b[31mcafé\n"));
    EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

TEST_F(Firmware, ALineEndsAtAGap) {
    ItmWriter itm;
    EXPECT_THAT(print(itm.sync().text(0, "hel").overflow().text(0, "ld\n").bytes),
                ElementsAre(HasSubstr("text=\"hel\""), HasSubstr("braid:lost"), HasSubstr("text=\"ld\"")));
}

TEST_F(Firmware, WatchpointsAreCounters) {
    ItmWriter itm;
    itm.sync()
        .data_pc(1, 0x104)
        .data_write(1, 7)
        .after(10)
        .hardware(11, 0x2010, 2)
        .hardware(18, 300, 2)
        .after(10);
    itm.data_pc(2, 0x108).after(10).data_write(1, 9).after(10);
    EXPECT_THAT(print(itm.bytes),
                ElementsAre("0 ticks ITM 1 watchpoint1 = 7 access=\"write\" bits=32 pc=0x104",
                            "10 ticks ITM 1 watchpoint1 = 300 access=\"read\" bits=16 offset=0x2010",
                            "20 ticks ITM 1 dwt:match comparator=2 pc=0x108",
                            "30 ticks ITM 1 watchpoint1 = 9 access=\"write\" bits=32"));
    const json row = report(itm.bytes)["watchpoints"][0];
    EXPECT_EQ(json({row["count"], row["min"], row["max"], row["last"]}), json({3, 7, 300, 9}));
    EXPECT_THAT(braid("export", itm.bytes, {"--to", "chrome", "-o", "-"}).output,
                testing::ContainsRegex(R"("ph":"C"[^}]*watchpoint1|watchpoint1[^}]*"ph":"C")"));
}

TEST_F(Firmware, NoiseIsAGapAndNoEvents) {
    using namespace std::string_view_literals;
    ItmWriter itm;
    itm.sync().sample(0x100).sample(0x100).sample(0x100).enter(15).after(10);
    // Between two bad packets lie a write, a timestamp and a change of page.
    itm.raw("\x04\x01x\xc0\x7f\x38\x04"sv).leave(15).after(10).text(0, "ok\n").after(10);
    const Outcome outcome =
        braid("print", itm.bytes, {"--protocol", "itm", "--format", "jsonl", "-e", "itm:line", "--strict"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr("offset 26: bad packet"));
    const json line = parse_lines(outcome.output).at(0);
    EXPECT_EQ(json({line["time"], line["fields"]["channel"], line["fields"]["text"]}), json({30, 0, "ok"}));
    EXPECT_THAT(span_rows(report(itm.bytes, {"--protocol", "itm"})), ElementsAre("SysTick 0×0 +1"));
}

TEST_F(Firmware, SamplesMakeAProfile) {
    ItmWriter itm;
    itm.sync().sample(0x8000100).sample(0x8000102).sleep().sleep().sleep().sample(0x8000102).sample(
        0x20000000);
    const auto folded = [&](Command options) {
        options.insert(options.end(), {"--to", "folded", "-o", "-"});
        return split_lines(braid("export", itm.bytes, options).output);
    };
    using testing::UnorderedElementsAre;
    EXPECT_THAT(folded({}), UnorderedElementsAre("ITM;[sleep] 3", "ITM;0x8000100 1", "ITM;0x8000102 2",
                                                 "ITM;0x20000000 1"));
    if (!has_program(cortex_m_compiler)) GTEST_SKIP() << cortex_m_compiler << " is not installed";
    EXPECT_THAT(folded({"--image", link_program("0x8000000")}),
                UnorderedElementsAre("ITM;[sleep] 3", "ITM;main 3", "ITM;0x20000000 1"));
}

TEST_F(Firmware, HandlersAreNamedByTheVectorTableOfTheirOwnCore) {
    if (!has_program(cortex_m_compiler)) GTEST_SKIP() << cortex_m_compiler << " is not installed";
    const Command image = {"--image", link_program("0x8000000")};
    // The default handler has the name of IRQ 2's too.
    const std::string trace = nested_interrupts() + ItmWriter().enter(16).after(9).leave(16).after(9).bytes;
    EXPECT_THAT(span_rows(report(trace, image)), ElementsAre("SysTick (SysTick_Handler) 1×200", "PendSV 1×44",
                                                             "IRQ 1 (uart_interrupt) 1×30", "IRQ 0 1×9"));

    const auto core = [](std::uint8_t id, std::uint32_t pc, unsigned length) {
        const std::string bytes =
            ItmWriter().sync().sample(pc).enter(17).after(9).leave(17).after(length).bytes;
        return coresight::samples::Piece{id, {bytes.begin(), bytes.end()}};
    };
    const auto frames = coresight::samples::frame({core(1, 0x8000100, 70), core(2, 0x8100100, 50)});
    framing_ = "aligned";
    EXPECT_THAT(span_rows(report({frames.begin(), frames.end()}, image)),
                ElementsAre("IRQ 1 (uart_interrupt) 1×70", "IRQ 1 1×50"));
}

TEST_F(Firmware, ACtfExportMeansTheSame) {
    const std::string trace = busy_itm_trace(20'000);
    ASSERT_EQ(braid("export", trace, {"--to", "ctf", "-o", folder_ / "ctf"}).status, 0);
    const json original = report(trace);
    const json exported = json::parse(run_braid({"report", folder_ / "ctf", "--json"}).output);
    for (const char* key : {"spans", "time_unit", "watchpoints", "last_lines", "longest_interrupt"}) {
        EXPECT_EQ(exported[key], original.at(key)) << key;
    }
    EXPECT_EQ(exported["profiles"][0]["total"], original["profiles"][0]["total"]);
}

TEST_F(Firmware, TheReportNamesTheExceptionsThatAreOpenAtTheEnd) {
    ItmWriter itm;
    itm.sync().enter(15).after(10).leave(15).after(10).enter(53).after(80).enter(3).after(50);
    itm.sample(0x100).after(1000).sample(0x100).after(1000);
    const std::string line = "At the end, ITM 1 is in HardFault from 140ticks, inside IRQ 37 from 90ticks.";
    EXPECT_THAT(braid("report", itm.bytes).output, HasSubstr(line));
    EXPECT_THAT(braid("report", itm.bytes, {"--from", "-20ticks"}).output, HasSubstr(line));
    EXPECT_THAT(braid("report", itm.bytes, {"--from", "110ticks", "--to", "120ticks"}).output,
                HasSubstr("is in IRQ 37 from 90ticks."));
    EXPECT_EQ(report(itm.bytes)["open_exceptions"][0]["exceptions"][1]["name"], "HardFault");

    EXPECT_FALSE(report(nested_interrupts()).contains("open_exceptions"));
    itm.overflow().sample(0x100).after(1000).sample(0x100).after(1000);
    EXPECT_FALSE(report(itm.bytes).contains("open_exceptions"));
    EXPECT_FALSE(report(itm.bytes, {"--from", "-20ticks"}).contains("open_exceptions"));
}

TEST_F(Firmware, ALabelBelongsToTheFunctionWithoutASizeThatItIsIn) {
    if (!has_program(cortex_m_compiler)) GTEST_SKIP() << cortex_m_compiler << " is not installed";
    write_file(folder_ / "first.s", ".thumb\n.type task, %function\ntask: nop\nloop: nop\n");
    write_file(folder_ / "second.s", ".thumb\nplain: nop\nnext: nop\n");
    ASSERT_EQ(run({cortex_m_compiler, "-nostdlib", "-static", "-Wl,-n,--build-id=none,-e,0,-Ttext=0x100",
                   folder_ / "first.s", folder_ / "second.s", "-o", folder_ / "labels.elf"})
                  .status,
              0);
    ItmWriter itm;
    itm.sync().sample(0x102).after(10).sample(0x104).after(10).sample(0x106).after(10);
    EXPECT_THAT(print(itm.bytes, {"--image", folder_ / "labels.elf"}),
                ElementsAre(HasSubstr("task"), HasSubstr("plain"), HasSubstr("next")));
}

TEST_F(Firmware, CoverageAsksForTheEtm) {
    EXPECT_THAT(braid("export", nested_interrupts(), {"--to", "lcov", "-o", "-"}).errors,
                testing::AllOf(HasSubstr("the core's ETM"), Not(HasSubstr("perf"))));
}

}  // namespace
}  // namespace braid::test
