// Which code instruction trace is followed through.

#include <linux/perf_event.h>

#include "execution/fixture.hpp"
#include "symbols/elf_file.hpp"
#include "symbols/symbol_table.hpp"

namespace braid::test {
namespace {

using simulate::ByteWriter;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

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

}  // namespace
}  // namespace braid::test
