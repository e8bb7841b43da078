// The calls that are rebuilt from instruction trace, and how they are shown.

#include "execution/fixture.hpp"
#include "symbols/elf_file.hpp"
#include "symbols/symbol_table.hpp"

namespace braid::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(InstructionTrace, RebuildsEachShapeOfCall) {
    const std::pair<std::string, std::string> shapes[] = {
        {opening + ">forward EE >main_2 svc:main_3", "main(leaf() forward() ^leaf())"},
        {opening + ">split EEE >main_2 svc:main_3", "main(leaf() split())"},
        {"sync on:leaf_1 E >main_2 E >start_1 svc:start_2", "?_start(?main(?leaf()))"},
        // Only the stub says what was called, when its target is filtered out or missing.
        {"sync on:prints EE on:prints_1 E", "prints(puts@plt())"},
        {"sync on:prints EE >0x7000 E >leaf E >0x7010 E >prints_1 E", "prints(puts@plt(leaf()))"},
        {"sync on:prints EE >leaf E >prints_1 E", "prints(leaf())"},
        // An interrupt between a call and its target, and a system call that is restarted.
        {"sync on:main E svc:leaf on:leaf E >main_2 svc:main_3 on:main_2 svc:main_3", "main(leaf())"},
        {"sync on:main E svc:leaf_1 on:handler E >trampoline svc:trampoline_1 on:leaf_1 E >main_1 E",
         "main(leaf(!handler() ^trampoline()))"},
        // longjmp and unwinding go to the right one of several frames of a function.
        {"sync on:descend NEE >descend_1 NEEEE >descend_1 EE >main_2 svc:main_3",
         "?main(descend(setjmp() descend(longjmp())))"},
        {"sync on:unwound NEEEE >unwound_pad EE >unwound_pad E svc:_Unwind_Resume",
         "unwound(unwound(__cxa_throw() _Unwind_Resume()) _Unwind_Resume())"},
        {"sync on:longjmp E >main_2 svc:main_3", "?main(longjmp())"},
        {opening + ">leaf svc:leaf_1 overflow sync on:leaf_1 E >prints_1 E",
         "main(leaf() leaf()) # ?prints(?leaf())"},
    };
    for (const auto& [words, expected] : shapes) {
        EXPECT_EQ(calls(started().trace_words(words)), "100: " + expected) << words;
    }
}

TEST_F(InstructionTrace, KeepsTheStackThroughMissingLibraries) {
    const std::string from_libc = "sync on:0x20000 E >main EE >main_1 E ";
    const std::pair<std::string, std::string> shapes[] = {
        // Lazy binding goes through the dynamic linker, and the library may call back.
        {">prints EE >0x10000 E >0x20100 E >prints_1 E", "prints(puts@plt())"},
        {">prints EE >0x10000 E >0x20100 E >leaf E >0x20110 E >prints_1 E", "prints(puts@plt(leaf()))"},
        {">0x10000 E >0x20100 E >leaf E >0x20110 E", "[ld.so](?[libc.so](leaf()))"},
        // A linker that is at hand jumps to the library.
        {">prints EE >resolve E >0x20100 E >prints_1 E", "prints(resolve() ^[libc.so]())"},
    };
    for (const auto& [words, expected] : shapes) {
        EtmFile file = started().map("/missing/ld.so", 0x10000).map("/missing/libc.so", 0x20000);
        file.trace_words(from_libc + words + " >main_2 svc:main_3 on:main_3 E >0x20010 E");
        EXPECT_EQ(calls(file), "100: ?[libc.so](main(leaf() " + expected + "))") << words;
    }
}

TEST_F(InstructionTrace, HidesAStubThatIsInterrupted) {
    const std::pair<std::string, std::string> shapes[] = {
        {"on:stub_0 E >leaf E", "leaf()"},
        {"svc:stub_0 on:stub_0 E >leaf E", "leaf()"},
        {"svc:stub_1 on:stub_1 svc:stub_3 on:stub_3 E >leaf E", "leaf()"},
        {"svc:stub_1 on:stub_1 E >0x7000 E", "puts@plt()"},
        {"E on:library/other_leaf E", "other_leaf()"},
        // A signal, a kernel that is traced, and one that is missing.
        {"svc:stub_1 on:handler E >trampoline svc:trampoline_1 on:stub_1 E >leaf E",
         "!handler() ^trampoline() leaf()"},
        {"svc:stub_1 in:entry_1 E eret in:stub_1 E >leaf E", "!entry() leaf()"},
        {"svc:stub_1 in:0xffff900000000000 E in:stub_1 E >leaf E", "![unknown]() leaf()"},
        // The target is filtered out, and calls back.
        {"E on:leaf E", "puts@plt(leaf())"},
    };
    for (const auto& [words, expected] : shapes) {
        EtmFile file = started().map_kernel("[kernel.kallsyms]_text", kernel_base, 0x1000, kernel_base);
        file.map(flow_program("other"), library_base);
        file.trace_words("sync on:prints E " + words + " on:prints_1 E");
        EXPECT_EQ(calls(file, {"--vmlinux", flow_program("vmlinux")}), "100: prints(" + expected + ")")
            << words;
    }
    EXPECT_EQ(calls(started().trace_words("sync on:prints EE")), "100: prints(puts@plt())");
}

TEST_F(InstructionTrace, CountsAStubOnceWhereverItIsInterrupted) {
    for (const std::string words :
         {"", "svc:stub_0 on:stub_0", "svc:stub_2 on:stub_2", "svc:stub_1 on:stub_1 svc:stub_3 on:stub_3"}) {
        const EtmFile file = started().trace_words("sync on:prints E " + words + " E >leaf E >prints_1 E");
        // Its four instructions are the caller's.
        EXPECT_THAT(braid("decode", file, {"--calls", "--format", "summary"}).output,
                    testing::ContainsRegex(" 1 +6 +8  prints .*\n +1 +2 +2  leaf "))
            << words;
    }
}

TEST_F(InstructionTrace, PrintsTreesAndInstructions) {
    const EtmFile file = started({.per_thread = true}).trace_words(whole_main);
    EXPECT_EQ(braid("decode", file, {"--calls"}).output,
              "# program 100\n"
              "         0 instructions? main {\n"
              "         1 instructions?   leaf  2 instructions\n"
              "         4 instructions?   leaf  2 instructions\n"
              "         7 instructions? } main  7 instructions (unfinished)\n");
    EXPECT_THAT(braid("decode", file, {"--calls", "--format", "summary"}).output,
                testing::ContainsRegex(" 2 +4 +4  leaf  \\(program\\)\n +1 +3 +7  main"));
    EXPECT_THAT(braid("decode", file, {"--disassemble"}).output,
                testing::ContainsRegex("leaf:\n  shapes.S:[0-9]+  FUNCTION\\(leaf.*\n +aaaa[0-9a-f]+  nop\n "
                                       "+aaaa[0-9a-f]+  ret\nmain:"));
    EXPECT_THAT(braid("decode", file).output,
                AllOf(HasSubstr("thread program 100"), HasSubstr("E return in leaf\n")));
    for (const Command& wrong : {Command{"--protocol", "etm4"},
                                 {"--from", "1s"},
                                 {"--calls", "--packets"},
                                 {"--image", "app@0x1000"}}) {
        EXPECT_EQ(braid("decode", file, wrong).status, 2) << wrong[0];
    }
}

TEST_F(InstructionTrace, ExportsProfiles) {
    const EtmFile file = started().trace_words(whole_main);
    const auto exported = [&](Command options) {
        options.insert(options.begin(), {"-o", "-", "--to"});
        return braid("export", file, options);
    };
    const symbols::ElfFile program(flow_program("program"));
    const symbols::SymbolTable table(program);
    const auto at = [&](const char* label) {
        return (std::ostringstream() << std::hex << table.address_of(label).value_or(0)).str();
    };
    EXPECT_THAT(
        split_lines(exported({"autofdo"}).output),
        ElementsAre("4", at("main") + "-" + at("main") + ":1", at("main_1") + "-" + at("main_1") + ":1",
                    at("main_2") + "-" + at("main_2") + ":1", at("leaf") + "-" + at("leaf_1") + ":2", "0",
                    "4", at("main") + "->" + at("leaf") + ":1", at("main_1") + "->" + at("leaf") + ":1",
                    at("leaf_1") + "->" + at("main_1") + ":1", at("leaf_1") + "->" + at("main_2") + ":1",
                    "// build_id: 0x" + program.build_id(), "// " + flow_program("program"), ""));
    EXPECT_THAT(exported({"lcov"}).output,
                AllOf(HasSubstr("shapes.S\n"), HasSubstr("FNDA:2,leaf\n"), HasSubstr("FNDA:0,forward\n"),
                      HasSubstr("FNH:2\n"), testing::ContainsRegex("DA:[0-9]+,1\nDA:[0-9]+,2\nDA:[0-9]+,0\n"),
                      HasSubstr("LH:2\nend_of_record\n")));
    EXPECT_EQ(exported({"folded"}).output, "program;main 3\nprogram;main;leaf 4\n");
    EXPECT_EQ(exported({"folded", "--where", "function == \"leaf\""}).output, "program;main;leaf 4\n");
    EXPECT_THAT(exported({"autofdo", "--binary", "libc*"}).errors,
                HasSubstr("none of the files that ran: program"));
    EXPECT_THAT(exported({"folded", "--stacks", "samples"}).errors, HasSubstr("no stacks"));
}

TEST_F(InstructionTrace, ACallerThatIsFoundLateHasItsWholeTotal) {
    // Further than the timeline looks ahead. `leaf` runs both inside and outside that stretch.
    constexpr std::size_t jumps = 1'100'000;
    const std::string jump = etm4("E >resolve");
    std::string trace = etm4("sync on:resolve");
    for (std::size_t count = 0; count < jumps; ++count) {
        trace += jump;
    }
    trace += etm4("E >leaf E >main_1 E >leaf E >main_2 svc:main_3");
    const EtmFile file = started().trace(framed(0x10, trace));
    const std::string all = std::to_string(jumps + 7);
    EXPECT_THAT(braid("report", file, {"--json"}).output,
                AllOf(HasSubstr(R"("unit":"instructions","total":)" + all + ","),
                      HasSubstr(R"("self":2,"total":)" + all + ","), HasSubstr(R"("self":4,"total":4,)")));
}

}  // namespace
}  // namespace braid::test
