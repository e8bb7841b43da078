#include <gmock/gmock.h>
#include <linux/perf_event.h>

#include "capture.hpp"
#include "symbols/elf_file.hpp"
#include "symbols/symbol_table.hpp"

namespace braid::test {
namespace {

using simulate::ByteWriter;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// main calls leaf, and then whatever comes next.
const std::string opening = "sync on:main EE >main_1 E ";
const std::string whole_main = opening + ">leaf E >main_2 svc:main_3";
const std::string main_calls = "100: main(leaf() leaf())";
constexpr std::uint64_t with_timestamps = 0x840;

class InstructionTrace : public testing::Test {
protected:
    void SetUp() override {
        if (!has_flow_programs()) GTEST_SKIP() << "needs aarch64-linux-gnu-gcc";
    }

    Outcome braid(const std::string& verb, const EtmFile& file, const Command& options = {}) const {
        write_file(folder / "perf.data", file.bytes);
        Command command = {verb, folder / "perf.data"};
        command.insert(command.end(), options.begin(), options.end());
        return run_braid(command);
    }

    std::string calls(const EtmFile& file, Command options = {}) {
        options.insert(options.end(), {"--calls", "--format", "jsonl"});
        const Outcome outcome = braid("decode", file, options);
        EXPECT_EQ(outcome.status, 0) << outcome.errors;
        errors = outcome.errors;
        return show_calls(outcome.output);
    }

    /// `leaf 2000 exact` for each call that begins on the timeline.
    std::vector<std::string> begins(const EtmFile& file, Command options = {}) const {
        options.insert(options.end(), {"--format", "jsonl", "-e", "braid:call:begin"});
        std::vector<std::string> found;
        for (const std::string& line : split_lines(braid("print", file, options).output)) {
            found.push_back(json_field(line, "function") + " " + json_field(line, "time") + " " +
                            json_field(line, "timing"));
        }
        return found;
    }

    static EtmFile started(const EtmFile::Options& options = {}) { return EtmFile(options).start(); }

    /// A tick is half a nanosecond, counted from 2 ms.
    static EtmFile timed(std::uint64_t timestamp_source = 1) {
        return started({.configuration = with_timestamps, .timestamp_source = timestamp_source})
            .add(79, ByteWriter().u64(2).u64(2).u64(2'000'000));
    }

    TemporaryFolder folder;
    std::string errors;
};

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

TEST_F(InstructionTrace, ReadsEachFormOfFile) {
    const std::string bare = etm4(whole_main);
    const std::string frames = framed(0x10, bare);
    const std::string padding(32, '\0');
    constexpr std::uint64_t ete = 0x5050505050505050;
    const std::pair<const char*, EtmFile> forms[] = {
        {"version 0", started({.version = 0}).trace(frames)},
        {"version 2, with a hardware ID",
         started({.version = 2}).add(21, ByteWriter().u64(0x01)).trace(framed(1, bare))},
        {"TRBE", started({.magic = ete}).trace(bare, 0x100)},
        {"per thread", started({.per_thread = true}).trace(frames)},
        {"no AUX record", started().save(0, frames)},
        {"saved in two parts",
         started().save(0, frames.substr(0, 32)).save(32, frames.substr(32)).announce(0, frames.size())},
        {"two snapshots of it", started()
                                    .announce(64 + frames.size(), 64 + frames.size(), PERF_AUX_FLAG_OVERWRITE)
                                    .save(32, padding + frames)
                                    .save(64, frames + padding)},
        {"threads in the VMID", started({.configuration = 0x8080}).trace_words("vmid:100 " + whole_main)},
        {"IDs from outside a PID namespace", started().trace_words("tid:31337 " + whole_main)},
        {"a kernel that leaves the ID 0", started().trace_words("tid:0 " + whole_main)},
    };
    for (const auto& [name, file] : forms) {
        std::string shown = calls(file);
        if (shown.starts_with("100: # ")) shown.erase(5, 2);
        EXPECT_EQ(shown, main_calls) << name;
        EXPECT_EQ(errors, "") << name;
    }

    // Two sinks may give out the same ID.
    EtmFile sinks = started({.version = 2}).fork(101, true).add(21, ByteWriter().u64(1ULL << 56 | 0xa01));
    sinks.cpu = 1;
    sinks.add(21, ByteWriter().u64(1ULL << 56 | 0xb01)).trace(framed(1, bare));
    EXPECT_THAT(braid("decode", sinks, {"--format", "summary"}).output,
                HasSubstr("sink-b, framing aligned\nsource 0x01 cpu1"));

    const std::string etm3("\0\0\0\0\0\x80\x08\x21\0\x10\0\0\x84", 13);
    EXPECT_THAT(
        braid("decode", started({.magic = 0x3030303030303030, .configuration = 0}).trace(framed(0x10, etm3)),
              {"--format", "summary"})
            .output,
        AllOf(HasSubstr("cpu0, ETMv3"), HasSubstr("no known file")));
    EXPECT_THAT(braid("decode", started({.version = 3}).trace(frames)).errors, HasSubstr("version 3"));
}

TEST_F(InstructionTrace, StartsAfreshAtEachAuxRecord) {
    // The first ends inside a packet, which must not swallow the start of the second.
    const std::string first = etm4("sync on:main E svc:leaf") + "\x9d\x01";
    const std::string second = etm4("sync on:leaf E >main_1 E >leaf E");
    EXPECT_EQ(calls(started()
                        .announce(0, first.size(), 0x100)
                        .announce(first.size(), second.size(), 0x100)
                        .save(0, first + second)),
              main_calls);
    EXPECT_EQ(errors, "");
}

TEST_F(InstructionTrace, PassesOverWhatTheTrbeDriverPads) {
    const std::string bare = etm4(whole_main);
    const std::string aligned = bare + std::string(4096 - bare.size(), '\x70');
    const std::string skipped(256, '\x70');
    const auto ete = [] { return started({.magic = 0x5050505050505050}); };
    const EtmFile files[] = {
        ete().announce(0, bare.size(), 0x100).announce(4096, bare.size(), 0x100).save(0, aligned + bare),
        // perf then pads the padding, with zeros.
        ete()
            .trace(bare, 0x100)
            .announce(4096, bare.size(), 0x100)
            .save(bare.size(), aligned.substr(bare.size()))
            .save(4096, bare + skipped.substr(3)),
        // For an erratum, each record starts with some.
        ete().trace(skipped + bare, 0x100).trace(skipped, 0x100).trace(skipped + bare, 0x100)};
    const Command summary{"--format", "summary", "--strict"};
    const Outcome unpadded = braid("decode", ete().trace(bare, 0x100).trace(bare, 0x100), summary);
    EXPECT_THAT(unpadded.output, Not(HasSubstr("before a synchronisation point")));
    for (const EtmFile& file : files) {
        const Outcome outcome = braid("decode", file, summary);
        EXPECT_EQ(outcome.status, 0);
        EXPECT_EQ(outcome.errors + outcome.output, unpadded.output);
    }
}

TEST_F(InstructionTrace, CountsEachBarrierWhicheverJobMeetsIt) {
    std::string barrier;
    std::string words;
    for (int count = 0; count < 4; ++count) {
        barrier += "\xff\xff\xff\x7f";
    }
    for (int count = 0; count < 500; ++count) {
        words += whole_main + " ";
    }
    const std::string frames = framed(0x10, etm4(words));
    EtmFile file = started();
    for (int count = 0; count < 20; ++count) {
        // One that no trace follows is no break in the next record.
        file.trace(barrier + frames).trace(frames + barrier).trace(frames);
    }
    for (const char* jobs : {"1", "8"}) {
        EXPECT_THAT(braid("decode", file, {"--format", "summary", "-j", jobs}).output,
                    HasSubstr("break in the capture: 20 times"));
    }
}

TEST_F(InstructionTrace, ReadsWhatSimpleperfCompressed) {
    const std::string trace = etm4("sync on:main E svc:leaf on:leaf E >main_1 E >leaf E");
    // A zstd frame of one raw block (RFC 8878, section 3.1.1).
    const std::string frame = std::string("\x28\xb5\x2f\xfd\x20") + static_cast<char>(trace.size()) +
                              static_cast<char>(trace.size() << 3 | 1) +
                              static_cast<char>(trace.size() >> 5) + '\0' + trace;
    EXPECT_EQ(calls(started().announce(0, trace.size(), 0x100).save(0, frame)), main_calls);
    EXPECT_EQ(errors, "");
}

TEST_F(InstructionTrace, SaysWhereTraceWasLost) {
    const std::string rest = framed(0x10, etm4("sync on:leaf_1 E >prints_1 E"));
    EXPECT_EQ(calls(started().trace_words(whole_main).trace(rest, PERF_AUX_FLAG_TRUNCATED)),
              main_calls + " # ?prints(?leaf()) #");

    // The kernel turns tracing off after an overflow, whichever thread or processor comes next.
    const std::string first = etm4("sync on:main E svc:leaf");
    const std::string second = "sync on:leaf E >main_1 E";
    EtmFile full = started().fork(101, true).trace(framed(0x10, first), PERF_AUX_FLAG_TRUNCATED);
    EXPECT_EQ(calls(EtmFile(full).trace_words(second)), "100: # main(leaf()) # ?main(leaf())");
    EXPECT_EQ(calls(EtmFile(full).trace_words("tid:101 " + second)),
              "100: # main(leaf()) #  101: # ?main(leaf())");
    full.cpu = 1;
    EXPECT_EQ(calls(full.trace_words(second)), "100: # main(leaf()) # ?main(leaf())");
    EXPECT_EQ(calls(started().trace(first, 0x100 | PERF_AUX_FLAG_TRUNCATED).trace(etm4(second), 0x100)),
              "100: main(leaf()) # ?main(leaf())");

    // A recorder marks a flush with an empty record, on one of the processors that share a sink.
    EtmFile flushed = started().trace(framed(0x10, first)).announce(0, 0, PERF_AUX_FLAG_TRUNCATED);
    flushed.cpu = 1;
    EXPECT_EQ(calls(flushed.trace_words(second)), "100: main(leaf()) # ?main(leaf())");

    EtmFile cut = started().trace(framed(0x10, etm4(whole_main)) + std::string(64, '\0'));
    cut.bytes.resize(cut.bytes.size() - 40);
    EXPECT_EQ(calls(cut), main_calls);
    EXPECT_THAT(errors, AllOf(HasSubstr("cut short"), HasSubstr("made but not saved")));
    EXPECT_EQ(braid("decode", cut, {"--calls", "--strict"}).status, 1);
}

TEST_F(InstructionTrace, FollowsForkAndExecWithinOneSlice) {
    for (const bool per_thread : {false, true}) {
        EtmFile file =
            started({.per_thread = per_thread}).add(PERF_RECORD_ITRACE_START, ByteWriter().u32(100).u32(100));
        file.fork(200, false);
        file.pid = file.tid = 200;
        file.start("other").trace_words(whole_main +
                                        " tid:200 on:main_3 E >start_1 svc:start_2 on:other/_start EE");
        EXPECT_EQ(calls(file), main_calls + "  200: ?_start(?main()) _start(other_leaf())");
    }
}

TEST_F(InstructionTrace, FollowsALibraryThatTakesAnothersPlace) {
    const std::string before = "sync on:_start time:2 EE svc:leaf ";
    const std::string after = "on:other/_start time:4000000 EE";
    EtmFile file = timed().map("/loader", 0x10000);
    file.time = 3'000'000;
    file.map(flow_program("other"), program_base);
    EtmFile by_landmark = file;
    file.time = by_landmark.time = 5'000'000;
    EXPECT_THAT(calls(file.trace_words(before + after)),
                AllOf(HasSubstr("_start(main(leaf("), HasSubstr("other_leaf()")));
    EXPECT_THAT(calls(by_landmark.trace_words(
                    "sync on:_start EE svc:leaf on:0x10000 E >other/initialise E >other/_start EE")),
                AllOf(HasSubstr("_start(main(leaf("), HasSubstr("other_leaf()")));
}

TEST_F(InstructionTrace, FollowsTheKernelAndItsModules) {
    const std::string words =
        "sync on:main_2 svc:main_3 in:vector EE >read_device EE >read_1 E >read_2 E >entry_1 E eret "
        "in:main_3 E";
    const std::string expected = "100: ?main(!_text(^entry(read_device(printk()))))";
    const auto file = [&](const std::string& name, std::uint64_t offset) {
        return started()
            .map_kernel(name, kernel_base, 0x1000, offset)
            .map_kernel(flow_program("device.ko"), module_base, 0x1000, 0)
            .trace_words(words);
    };
    const EtmFile from_perf = file("[kernel.kallsyms]_text", kernel_base);
    EXPECT_EQ(calls(from_perf, {"--vmlinux", flow_program("vmlinux")}), expected);
    EXPECT_THAT(errors, HasSubstr("device.ko cannot be followed"));
    EXPECT_EQ(calls(file("[kernel.kallsyms]_stext", 0), {"--vmlinux", flow_program("vmlinux")}), expected)
        << "simpleperf";
    calls(from_perf);
    EXPECT_THAT(errors, AllOf(HasSubstr("missing [kernel.kallsyms]"), HasSubstr("--vmlinux")));

    write_file(folder / "copy/data", from_perf.bytes);
    write_file(folder / "copy/kcore_dir/kcore", read_file(flow_program("kcore")));
    write_file(folder / "copy/kcore_dir/kallsyms", "ffff800008210000 T _text\nffff800008210008 t entry\n");
    EXPECT_THAT(show_calls(run_braid({"decode", folder / "copy", "--calls", "--format", "jsonl"}).output),
                HasSubstr("?main(!_text(^entry(read_device("));
}

TEST_F(InstructionTrace, PlacesAModulesCodeOrRefusesIt) {
    const std::string kallsyms = "ffff800008210000 T _text\nffff800001000000 t read_device\t[device]\n";
    write_file(folder / "none/proc/kallsyms", "");
    write_file(folder / "same/proc/kallsyms", kallsyms);
    write_file(folder / "rebooted/proc/kallsyms", "ffff800008410000" + kallsyms.substr(16));
    for (const char* name : {"plt.ko", "ftrace.ko"}) {
        const std::string path = flow_program(name);
        const EtmFile file = started()
                                 .map_kernel("[kernel.kallsyms]_text", kernel_base, 0x1000, kernel_base)
                                 .map_kernel(path, module_base - 0x40, 0x1000, 0)
                                 .trace_words("sync on:read_device EE >read_1");
        const auto decoded = [&](const EtmFile& given, const std::string& root = "none") {
            return calls(given,
                         {"--vmlinux", flow_program("vmlinux"), "--image", path, "--sysroot", folder / root});
        };
        // simpleperf's feature of files, with a kernel module whose .text is at 0x40.
        const std::string entry = path + '\0' + ByteWriter().u32(1).u64(8).u32(0).u64(0x48).bytes();
        const ByteWriter feature = ByteWriter().u64(128).counted(entry, 4);
        const ByteWriter symbols = ByteWriter().counted(kallsyms, 4);

        const std::string expected = "100: read_device(printk())";
        EXPECT_EQ(decoded(EtmFile(file).add(80, feature)), expected) << name;
        EXPECT_EQ(decoded(EtmFile(file).add(32769, symbols)), expected) << name;
        EXPECT_EQ(decoded(file, "same"), expected) << name;
        EXPECT_THAT(errors, Not(HasSubstr("--kcore")));
        write_file(folder / "recorded/etm.data", file.bytes);
        write_file(folder / "recorded/etm-modules.txt", kallsyms);
        EXPECT_EQ(
            show_calls(run_braid({"decode", folder / "recorded/etm.data", "--vmlinux",
                                  flow_program("vmlinux"), "--image", path, "--calls", "--format", "jsonl"})
                           .output),
            expected);
        for (const char* root : {"none", "rebooted"}) {
            EXPECT_THAT(decoded(file, root), Not(HasSubstr("read_device"))) << name << root;
            EXPECT_THAT(errors, AllOf(HasSubstr(path + " is not decoded"), HasSubstr("perf record --kcore")));
        }
    }
}

TEST_F(InstructionTrace, FindsBinariesAndRefusesWrongOnes) {
    const std::string id = symbols::ElfFile(flow_program("program")).build_id();
    const std::string program = read_file(flow_program("program"));
    const EtmFile file = EtmFile({}).start("program", "/bin/app").trace_words(whole_main);
    EXPECT_EQ(calls(file), "100: ?[app]()");
    EXPECT_THAT(errors, testing::ContainsRegex("missing /bin/app \\(build ID " + id +
                                               "\\), which cost [1-9][0-9]\\.[0-9]% of"));

    write_file(folder / "wrong/bin/app", read_file(flow_program("other")));
    EXPECT_EQ(calls(file, {"--sysroot", folder / "wrong"}), "100: ?[app]()");
    EXPECT_THAT(errors, AllOf(HasSubstr("wrong/bin/app is not used"), HasSubstr(id)));

    for (const std::string& place : {std::string("bin/app"), std::string("app"),
                                     ".build-id/" + id.substr(0, 2) + "/" + id.substr(2) + "/elf"}) {
        const TemporaryFolder root;
        write_file(root / place, program);
        EXPECT_EQ(calls(file, {"--sysroot", root.path()}), main_calls) << place;
    }
    EXPECT_EQ(calls(file, {"--image", flow_program("program")}), main_calls);

    write_file(folder / "perf.data", EtmFile({}).start("program", "[vdso]").trace_words(whole_main).bytes);
    write_file(folder / (".debug/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) + "/vdso"), program);
    EXPECT_EQ(show_calls(run({"env", "HOME=" + folder.path(), build_path("bin/braid"), "decode",
                              folder / "perf.data", "--calls", "--format", "jsonl"})
                             .output),
              main_calls);
}

TEST_F(InstructionTrace, LabelsItsTimes) {
    // Four instructions share 400 ns, and the time after the system call is spent in it.
    const std::string words =
        "sync on:main time:2000 EE >main_1 E time:2800 >handler E >main_2 svc:main_3 time:2810 on:leaf E "
        "time:9000";
    const auto ended = [&](EtmFile file, std::string_view trace) {
        file.time = 3'000'000;
        return file.trace_words(trace);
    };
    EXPECT_THAT(begins(ended(timed(), words)),
                ElementsAre("main 2001000 exact", "leaf 2001100 interpolated", "handler 2001400 exact",
                            "leaf 2004498 interpolated"));
    const auto unaligned =
        AllOf(testing::SizeIs(testing::Ge(2U)), testing::Each(testing::EndsWith(" unaligned")));
    EXPECT_THAT(begins(ended(timed(3), words)), unaligned) << "the physical counter";
    EXPECT_THAT(begins(ended(started(), whole_main)), unaligned);
    EXPECT_THAT(begins(ended(started({.per_thread = true}), whole_main)),
                ElementsAre("main 0 unaligned", "leaf 1 unaligned", "leaf 4 unaligned"));
    EXPECT_THAT(begins(ended(timed(), words), {"--no-calls"}), testing::IsEmpty());
}

TEST_F(InstructionTrace, FollowsAThreadAcrossProcessorsByTimestamps) {
    for (const std::uint64_t timestamp_source : {1, 3}) {
        EtmFile file = timed(timestamp_source);
        file.time = 3'000'000;
        file.trace_words(
            "sync on:main time:100 E svc:leaf time:110 on:handler time:300 E >main_2 svc:main_3 time:310");
        file.cpu = 1;
        file.trace_words("sync on:leaf time:200 E >main_1 E >handler svc:handler time:210");
        EXPECT_EQ(calls(file), "100: main(leaf() handler())") << timestamp_source;
    }
}

TEST_F(InstructionTrace, RoughTimesDoNotInterleaveTheTurnsOfAThread) {
    EtmFile file = timed(3);
    file.time = 3'000'000;
    file.trace_words("sync on:main time:100 EE time:200 >main_1 E time:400 >handler svc:handler time:410");
    file.cpu = 1;
    file.trace_words("sync on:handler time:300 E >main_2 svc:main_3 time:500");
    std::vector<std::string> functions;
    for (const std::string& begin : begins(file)) {
        functions.push_back(begin.substr(0, begin.find(' ')));
    }
    EXPECT_THAT(functions, ElementsAre("main", "leaf", "handler"));
    EXPECT_EQ(calls(file), "100: main(leaf() handler())");
}

TEST_F(InstructionTrace, DecodesOnlyTheWindow) {
    std::string trace;
    for (int round = 1; round <= 3000; ++round) {
        // A bad packet, which a later window never meets.
        if (round == 1000) trace += std::string("\0\x42", 2);
        trace += etm4("sync in:spin time:" + std::to_string(round * 200) +
                      " EE >spin_1 E EE >spin_1 E EE >spin_1 E EE >spin_1 E");
    }
    EtmFile file = timed();
    file.time = 3'000'000;
    file.trace(framed(0x10, trace));
    const Command window = {"--from", "@2280000", "--to", "@2280100"};
    const std::vector<std::string> expected = {"leaf 2280006 interpolated", "leaf 2280031 interpolated",
                                               "leaf 2280056 interpolated", "leaf 2280081 interpolated"};
    EXPECT_EQ(begins(file, window), expected);
    EXPECT_EQ(calls(file, window), "100: spin(leaf() leaf() leaf() leaf())");

    const auto meets_damage = [&](const std::string& from) {
        return braid("decode", file, {"--calls", "--from", from, "--strict"}).status;
    };
    EXPECT_EQ(meets_damage("@2000000"), 1);
    EXPECT_EQ(meets_damage("@2280000"), 0);
    const Outcome early = braid("decode", file, {"--calls", "--to", "@2090000", "--strict"});
    EXPECT_EQ(early.status, 0) << early.errors;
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
