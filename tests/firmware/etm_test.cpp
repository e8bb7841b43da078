#include "coresight/samples.hpp"
#include "firmware/reading.hpp"

namespace braid::test {
namespace {

std::string bytes_of(const std::string& digits) {
    const coresight::samples::Data data = coresight::samples::hex(digits);
    return {data.begin(), data.end()};
}

/// ETMv3 of program.S at 0. SysTick interrupts `main`, IRQ 1 preempts it, and IRQ 1 follows it again.
std::string etm3_interrupts() {
    const std::string systick = "91 82 80 80 50 1e ";
    const std::string irq_1 = "a1 82 80 80 50 02 ";
    return bytes_of(coresight::samples::short_sync + "08 21 01 01 00 00  84 " + systick + "88 " + irq_1 +
                    "90 76 95 02  88 76 " + irq_1 + "90 76 83 02  84");
}

TEST_F(Firmware, Etm3ExceptionsAreTheSameWithAndWithoutTheCode) {
    const json found = report(etm3_interrupts());
    EXPECT_EQ(found["time_unit"], "instructions");
    EXPECT_THAT(span_rows(found), ElementsAre("IRQ 1 2×8", "SysTick 1×8"));
    EXPECT_THAT(
        print(etm3_interrupts(), {"--where", "tail_chained"}),
        ElementsAre(HasSubstr("8 instructions ETMv3 1 IRQ 1 {"), HasSubstr("} IRQ 1 4 instructions")));

    if (!has_program(cortex_m_compiler)) GTEST_SKIP() << cortex_m_compiler << " is not installed";
    const json followed = report(etm3_interrupts(), {"--image", link_program("0")});
    EXPECT_THAT(span_rows(followed),
                testing::UnorderedElementsAre("SysTick (SysTick_Handler) 1×8", "IRQ 1 (uart_interrupt) 2×8"));
    EXPECT_EQ(followed["profiles"][0]["total"], 14);
}

TEST_F(Firmware, Etm4ExceptionsTakeTheTimestampsThatFollowThem) {
    core_ = "cortex-m7";
    const std::string address = "9b 01 01 00 00 ";
    const std::string trace = bytes_of(coresight::samples::long_sync + "01 00 04 " + address + "f7 " +
                                       // SysTick, in which the floating-point registers are pushed late.
                                       "06 1f " + address + "02 10 " + address + "f7 06 33 " + address +
                                       "f7 07 02 30 " + address + "f7 " +
                                       // IRQ 40, and then PendSV without a timestamp.
                                       "06 d1 11 " + address + "02 40 " + address + "f7 07 02 45 " + address +
                                       "f7 06 1d " + address + address + "f7 07 02 70");
    const json found = report(trace);
    EXPECT_EQ(found["time_unit"], "ticks");
    EXPECT_THAT(span_rows(found), ElementsAre("SysTick 1×32", "IRQ 40 1×5", "PendSV 0×0 +1"));
}

TEST_F(Firmware, Etm4TailChainsInTheCodeThatItFollows) {
    if (!has_program(cortex_m_compiler)) GTEST_SKIP() << cortex_m_compiler << " is not installed";
    core_ = "cortex-m7";
    const std::string trace = bytes_of(coresight::samples::long_sync +
                                       "01 00 04 83 00 01 00 00 00 "
                                       "06 1f 9b 01 01 00 00  9b 08 01 00 00 f7 07 "
                                       "06 23 9b 7f ff ff ff  9b 10 01 00 00 f7 07  9b 01 01 00 00 f7");
    EXPECT_THAT(print(trace, {"--image", link_program("0"), "-e", "exception:*"}),
                ElementsAre(HasSubstr("SysTick (SysTick_Handler) { number=15"),
                            HasSubstr("} SysTick (SysTick_Handler) 4 instructions"),
                            HasSubstr("IRQ 1 (uart_interrupt) { number=17 tail_chained=true"),
                            HasSubstr("} IRQ 1 (uart_interrupt) 4 instructions")));
}

TEST_F(Firmware, CallsWithoutTimestampsBorrowThoseOfTheItm) {
    if (!has_program(cortex_m_compiler)) GTEST_SKIP() << cortex_m_compiler << " is not installed";
    const auto piece = [](std::uint8_t id, const std::string& bytes) {
        return coresight::samples::Piece{id, {bytes.begin(), bytes.end()}};
    };
    const auto frames = coresight::samples::frame(
        {piece(1, ItmWriter().sync().text(0, "before\n").after(1000).bytes), piece(2, etm3_interrupts()),
         piece(1, ItmWriter().text(0, "after\n").after(500).bytes)});
    framing_ = "aligned";
    const Outcome outcome = braid("print", {frames.begin(), frames.end()},
                                  {"--image", link_program("0"), "--format", "jsonl", "-e", "braid:call:*"});
    EXPECT_THAT(outcome.errors, HasSubstr("--id 0x02 reads it alone"));
    EXPECT_THAT(outcome.output, HasSubstr("uart_interrupt"));
    for (const json& call : parse_lines(outcome.output)) {
        EXPECT_GE(call["time"], 1000);
        EXPECT_LE(call["time"], 1500);
        EXPECT_EQ(call["fields"]["timing"], "unaligned");
    }
}

TEST_F(Firmware, ASnapshotMayNameAnElfFileAsItsDump) {
    if (!has_program(cortex_m_compiler)) GTEST_SKIP() << cortex_m_compiler << " is not installed";
    write_file(folder_ / "trace.bin", etm3_interrupts());
    write_file(
        folder_ / "snapshot.ini",
        "[snapshot]\nversion=1.0\n[device_list]\ncore=core.ini\netm=etm.ini\n[trace]\nmetadata=trace.ini\n");
    write_file(folder_ / "core.ini",
               "[device]\nname=cpu\nclass=core\ntype=Cortex-M4\n[dump]\naddress=0\nfile=" +
                   link_program("0") + "\n");
    write_file(folder_ / "etm.ini",
               "[device]\nname=etm\nclass=trace_source\ntype=ETM3.5\n[regs]\nETMCR=0\nETMIDR="
               "0x4114f250\nETMCCER=0\nETMTRACEIDR=1\n");
    write_file(folder_ / "trace.ini",
               "[trace_buffers]\nbuffers=one\n[one]\nname=etb\nfile=trace.bin\nformat=source_data\n[source_"
               "buffers]\netm=etb\n[core_trace_sources]\ncpu=etm\n");
    const json found = json::parse(run_braid({"report", folder_.path(), "--json"}).output);
    EXPECT_EQ(found["profiles"][0]["total"], 14);
    EXPECT_THAT(found["profiles"].dump(), HasSubstr("uart_interrupt"));
}

}  // namespace
}  // namespace braid::test
