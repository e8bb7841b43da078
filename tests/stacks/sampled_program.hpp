#pragma once

#include <linux/perf_event.h>

#include "formats/perf/writer.hpp"
#include "stacks/folded.hpp"
#include "symbols/elf_file.hpp"

namespace braid::test {

/// A perf.data of a program that is mapped where it was linked, to which a test adds samples.
class SampledProgram : public PerfWriter {
public:
    SampledProgram(const std::string& path, const Event& event)
        : SampledProgram(symbols::ElfFile(path), event) {}

    std::uint64_t address_of(std::string_view function) const { return addresses_.at(std::string(function)); }

    Folded read(const TemporaryFolder& folder) const {
        write_file(folder / "perf.data", file());
        return Folded(folder / "perf.data", {"--sysroot", "/"});
    }

private:
    SampledProgram(const symbols::ElfFile& program, const Event& event)
        : PerfWriter({program.byte_order(), program.word_size()}, {event}) {
        name({1}, "app");
        for (const symbols::Segment& segment : program.segments()) {
            if (!segment.executable) continue;
            ByteWriter body = start().u32(40).u32(41).u64(segment.address).u64(segment.memory_size);
            sideband(PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, {2},
                     body.u64(segment.file_offset).string(program.path()).bytes());
        }
        for (const symbols::SymbolEntry& symbol : program.symbols(*program.find_section(".symtab"))) {
            addresses_.emplace(symbol.name, symbol.value);
        }
    }

    std::map<std::string, std::uint64_t> addresses_;
};

}  // namespace braid::test
