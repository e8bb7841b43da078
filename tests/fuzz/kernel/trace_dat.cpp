#include "formats/ftrace/open.hpp"
#include "formats/ftrace/writer.hpp"
#include "fuzz/kernel/reading.hpp"
#include "fuzz/target.hpp"

namespace braid::fuzz {
namespace {

Seeds trace_dat_seeds() {
    Seeds seeds;
    for (const test::Abi abi : {test::Abi{}, test::Abi{std::endian::big, 4}}) {
        const auto start = [&] { return test::ByteWriter(abi); };
        test::TraceDat trace = test::every_kind_of_entry(abi);
        seeds.push_back(trace.version_7(abi.is_big() ? "zlib" : "zstd"));
        trace.instances.push_back({"extra", {trace.instances[0].cpus[0].substr(0, 4096), ""}});
        const auto host_samples = start().u32(2).u64(4).u64(8).u64(1000).u64(5000).u64(1).u64(1).bytes();
        trace.options = {{1, start().string("0x5f5e100").bytes()},
                         {5, start().string("Linux board 6.1 armv7l").bytes()},
                         {7, start().string("-1500").bytes()},
                         {12, start().u64(1).u32(1).u32(1).add(host_samples).bytes()},
                         {14, start().u32(3).u32(1).u64(0).bytes()}};
        seeds.push_back(trace.version_6());
        seeds.push_back(trace.version_7("none"));
        // Without the options at its end.
        const std::string whole = trace.version_7(abi.is_big() ? "none" : "zstd");
        seeds.push_back(whole.substr(0, whole.size() - 600));
    }
    return seeds;
}

const Target trace_dat(
    "trace-dat", [](Bytes input) { read_kernel_trace(ftrace::open, input, scratch_folder()); },
    trace_dat_seeds);

}  // namespace
}  // namespace braid::fuzz
