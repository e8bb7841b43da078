#include "base/append_bytes.hpp"
#include "formats/perf/jit_code.hpp"
#include "fuzz/target.hpp"
#include "symbols/kept_names.hpp"

namespace braid::fuzz {
namespace {

void follow_jit_code(perf::JitCode& code) {
    process::Mappings mappings;
    for (const perf::JitCode::Change& change : code.take(1, UINT64_MAX - 1)) {
        require(change.mapping.start < change.mapping.end, "generated code has a size");
        mappings.map(change.mapping);
        change.mapping.binary->function_at(change.mapping.file_offset);
    }
}

/// The same bytes serve as each kind of file that holds names.
void read_name_files(Bytes input) {
    const symbols::KeptNames kept{std::string(as_text(input))};
    kept.function_at(kept.address_of(0x10).value_or(0));
    kept.inlined_at(0x1010);
    kernel_abi::JitParser(kernel_abi::JitParser::Format::perf_map).feed(as_text(input));

    scratch_file("jit.txt", input);
    symbols::Binaries of_recording({.kept_names = scratch_folder()});
    perf::JitCode recorded(of_recording, false);
    follow_jit_code(recorded);

    scratch_file("jit-1.dump", input);
    symbols::Binaries of_perf({.sysroot = scratch_folder()});
    perf::JitCode left(of_perf, true);
    left.see_mapping(1, "/jit-1.dump");
    follow_jit_code(left);
}

Seeds name_files_seeds() {
    std::string dump;
    append_raw(dump, std::to_array<std::uint32_t>({0x4A695444, 1, 40, 0, 0, 1, 0, 0, 0, 0, 0, 60}));
    append_raw(dump, std::to_array<std::uint64_t>({100, 0, 0x1000, 0x1000, 16, 5}));
    return {dump.append("run", 4), "1000 20 run\n0x1010 0x8 stop\n",
            "segment 0 100 1000\ndwarf\nfunction 1000 40 main\ninlined 0 - step\nat 1010 0\n",
            "code 1 0 0 0 5 1000 20 run\ncode 1 0 1 5 9 1010 20 stop\nend 2 0 9\n"};
}

const Target name_files("name_files", read_name_files, name_files_seeds);

}  // namespace
}  // namespace braid::fuzz
