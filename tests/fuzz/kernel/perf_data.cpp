#include <linux/perf_event.h>

#include "execution/capture.hpp"
#include "formats/perf/open.hpp"
#include "formats/perf/writer.hpp"
#include "fuzz/kernel/reading.hpp"
#include "fuzz/target.hpp"
#include "simulate/perf_file.hpp"
#include "symbols/elf_file.hpp"
#include "symbols/symbol_table.hpp"

namespace braid::fuzz {
namespace {

using test::ByteWriter;
using test::EtmFile;
using test::Kernel;
using test::PerfWriter;

const std::string& traced_files() {
    static const std::string root = [] {
        std::string folder = scratch_folder() + "/root";
        test::write_file(folder + "/native", test::read_file(test::build_path("tests/fuzz/kernel/program")));
        if (!test::has_flow_programs()) return folder;
        for (const char* name : {"program", "other", "vmlinux", "device.ko"}) {
            test::write_file(folder + "/" + name, test::read_file(test::flow_program(name)));
        }
        return folder;
    }();
    return root;
}

PerfWriter tracepoints_and_sideband(test::Abi abi) {
    const Kernel kernel(abi);
    PerfWriter writer(abi,
                      {PerfWriter::tracepoint(Kernel::mixed_id), PerfWriter::tracepoint(Kernel::bprint_id)});
    const auto task = writer.start().u32(50).u32(40).u32(50).u32(41).u64(0).bytes();
    writer.name({5}, "alpha")
        .hit({30, 41, 1}, kernel.mixed(41, 9, "/etc"))
        .hit({20, 41, 0, 1}, kernel.bprint(41));
    writer.sideband(PERF_RECORD_FORK, 0, {10}, task).sideband(PERF_RECORD_EXIT, 0, {40}, task).end_round();
    writer.sideband(PERF_RECORD_SWITCH_CPU_WIDE, 0, {41}, writer.start().u32(1).u32(2).bytes());
    writer.sideband(PERF_RECORD_LOST, 0, {42}, writer.start().u64(100).u64(7).bytes());
    writer.clock = 1;
    writer.features[29] = writer.start().u32(1).u32(1).u64(1000).u64(10).bytes();
    return writer;
}

/// A group of counters with call chains, and the symbols that simpleperf saves in each of its forms.
PerfWriter simpleperf_samples() {
    const PerfWriter::Event event{.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN,
                                  .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID};
    PerfWriter writer({}, {event, event});
    const auto map = [&](std::uint16_t mode, std::uint64_t address, const char* path) {
        writer.sideband(PERF_RECORD_MMAP, mode, {1},
                        ByteWriter().u32(40).u32(41).u64(address).u64(0x1000).u64(0).string(path).bytes());
    };
    const auto kallsyms = ByteWriter().u32(32769).u32(0).counted("9000 T _text\n", 4).bytes();
    writer.record(32772, 0, kallsyms).record(32773, 0, "");
    writer.record(32774, 0, ByteWriter().u64(1).u64(1).u64(7).bytes());
    map(PERF_RECORD_MISC_USER, 0x1000, "/a");
    map(PERF_RECORD_MISC_USER, 0x2000, "/b");
    map(PERF_RECORD_MISC_USER, 0x3000, "/native");
    map(PERF_RECORD_MISC_KERNEL, 0x9000, "[kernel.kallsyms]_text");
    ByteWriter rest = ByteWriter().u64(2).u64(10).u64(100).u64(4).u64(101);
    rest.u64(5).u64(PERF_CONTEXT_KERNEL).u64(0x9004).u64(PERF_CONTEXT_USER).u64(0x2004).u64(0x3300);
    writer.sample({10}, rest.bytes(), 0x1004);
    const auto plain = ByteWriter().string("/a").u32(2).u64(0).u32(1).u64(0).u32(8).string("_Z1fv").u64(0);
    writer.features = {
        {1, ""},
        {128, ByteWriter().counted(plain.bytes(), 4).bytes()},
        {129, ByteWriter().string("event_type_info").string("cpu-cycles,0,0\n").bytes()},
        {132, ByteWriter()
                  .counted("\x0a\x02/b\x10\x02\x18\x01\x22\x07\x08\x01\x10\x08\x1a\x01g\x32\x02\x08\x01", 4)
                  .bytes()}};
    return writer;
}

void add_coresight_seeds(Seeds& seeds) {
    const std::string words =
        "sync on:main time:5 EE >main_1 E >prints E svc:stub_1 on:handler E >trampoline svc:trampoline_1 "
        "on:stub_1 "
        "E >leaf E >prints_1 E >main_2 svc:main_3 in:vector EE >read_device EE >read_1 E >entry_1 E eret "
        "time:90 "
        "on:descend NEE >descend_1 NEEEE >descend_1 EE overflow sync on:unwound NEEEE >unwound_pad EE >split "
        "EEE";
    const auto started = [](const EtmFile::Options& options) {
        return EtmFile(options)
            .start("program", "/program")
            .map_kernel("[kernel.kallsyms]_text", test::kernel_base, 0x1000, test::kernel_base)
            .map_kernel("/device.ko", test::module_base, 0x1000, 0);
    };
    for (const std::uint64_t timestamp_source : {1, 3}) {
        EtmFile file = started({.version = 2, .configuration = 0x840, .timestamp_source = timestamp_source});
        file.add(79, ByteWriter().u64(2).u64(2).u64(1'000'000)).trace_words(words).fork(101, false);
        file.cpu = 1;
        file.pid = file.tid = 101;
        file.add(21, ByteWriter().u64(0x12)).add(PERF_RECORD_SWITCH, ByteWriter()).start("other", "/other");
        seeds.push_back(file.trace_words("tid:101 sync on:other/_start time:9000 EE").bytes);
    }
    const std::string bare = test::etm4(words);
    seeds.push_back(started({.magic = 0x5050505050505050})
                        .trace(bare, 0x100 | PERF_AUX_FLAG_TRUNCATED)
                        .save(8, bare)
                        .bytes);
    seeds.push_back(started({.version = 0, .per_thread = true}).trace_words(words).bytes);
    const std::string etm3("\0\0\0\0\0\x80\x08\x21\0\x10\0\0\x84", 13);
    seeds.push_back(
        started({.magic = 0x3030303030303030, .configuration = 0}).trace(test::framed(0x10, etm3)).bytes);
    // As simpleperf compresses it: a zstd frame of one raw block.
    const auto frame =
        ByteWriter().u32(0xfd2fb528).u8(0x20).u8(64).number(64 << 3 | 1, 3).add(bare.substr(0, 64));
    seeds.push_back(started({}).announce(0, 64, 0x100).save(0, frame.bytes()).bytes);
}

/// The packets are those of the Intel SDM, volume 3, "Intel Processor Trace". They suit the code only
/// roughly.
std::string intel_pt_seed(bool in_snapshots) {
    constexpr std::uint64_t base = 0x400000;
    const symbols::ElfFile program(traced_files() + "/native");
    const std::uint64_t outer = base + symbols::SymbolTable(program).address_of("outer").value_or(0);
    ByteWriter packets;
    for (const std::uint64_t time : {100, 200}) {
        packets.u64(0x8202820282028202).u64(0x8202820282028202);       // PSB
        packets.u8(0x19).number(time, 7).u16(0x0199).u16(0x2302);      // TSC, MODE.Exec, PSBEND
        packets.u8(0x71).number(outer, 6).u8(0x04);                    // TIP.PGE, TNT
        packets.u8(0x2d).u16(outer).u8(0x0e).u8(0x0a).u8(0x59).u8(1);  // TIP, TNT, TNT, MTC
        packets.u8(0x3d).u16(outer).u8(0x01);                          // FUP, TIP.PGD
        packets.u16(0xf302).u8(0x7d).number(outer, 6).u8(0x06);        // OVF, FUP, TNT
    }
    simulate::PerfFile file({.pmu = "intel_pt", .config = 0x2401, .cpu_id = "GenuineIntel,6,106,6"});
    file.add_trace_info(1, {simulate::PerfFile::pmu_type, 0, 1, 0, 1, 0x400, 0x800, 2, in_snapshots, 1, 0x200,
                            0x3c000, 2, 1, 2, 20});
    file.add_process({100, 100, 10}, "native");
    file.add_mapping({100, 100, 20}, {"/native", program.build_id(), base, 0x2000});
    file.add_switch({100, 100, 30}, false);
    for (const std::uint64_t time : {300, 400}) {
        const Bytes bytes = as_bytes(packets.bytes());
        in_snapshots ? file.add_snapshot({100, 100, time}, bytes) : file.add_trace({100, 100, time}, bytes);
    }
    file.save(scratch_folder() + "/seed");
    return test::read_file(scratch_folder() + "/seed");
}

Seeds perf_data_seeds() {
    const test::Abi big{std::endian::big, 4};
    Seeds seeds = {tracepoints_and_sideband({}).pipe(),
                   tracepoints_and_sideband(big).file(),
                   simpleperf_samples().file(),
                   simpleperf_samples().compress(81, 100).pipe(),
                   intel_pt_seed(false),
                   intel_pt_seed(true)};
    for (const test::Abi abi : {test::Abi{}, big}) {
        PerfWriter writer = test::every_sample_field(abi);
        writer.features[1] = "";
        seeds.push_back(abi.is_big() ? writer.compress(83, 100).file() : writer.file());
    }
    if (test::has_flow_programs()) add_coresight_seeds(seeds);
    return seeds;
}

const Target perf_data(
    "perf-data", [](Bytes input) { read_kernel_trace(perf::open, input, traced_files()); }, perf_data_seeds);

}  // namespace
}  // namespace braid::fuzz
