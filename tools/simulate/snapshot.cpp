#include <fmt/core.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "base/mapped_file.hpp"
#include "simulate/captures.hpp"
#include "simulate/perf_file.hpp"

namespace braid::simulate {
namespace {

/// Copies the code into the folder, and returns the sections that describe it.
std::string dump_code(const std::string& folder, const std::vector<Mapping>& mappings) {
    std::string sections;
    for (std::size_t index = 0; index < mappings.size(); ++index) {
        const Mapping& mapping = mappings[index];
        const MappedFile file(mapping.path);
        const std::string_view code = file.text().substr(mapping.offset, mapping.size);
        const std::string name = fmt::format("code-{}.bin", index);
        save_file(fmt::format("{}/{}", folder, name), {code});
        sections += fmt::format("\n; {}\n[dump{}]\nfile={}\naddress={:#x}\nlength={:#x}\n",
                                mapping.path.substr(mapping.path.rfind('/') + 1), index, name,
                                mapping.address, code.size());
    }
    return sections;
}

}  // namespace

void write_snapshot(const std::string& folder, const Execution& execution, const Trace& trace) {
    const TraceOptions& options = trace.options;
    if (options.raw && options.cpus > 1) throw UsageError("a snapshot without frames can hold only one CPU");
    if (mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) throw_errno("cannot create " + folder);
    const Protocol protocol = options.unit.protocol;
    const char* const core = protocol == Protocol::ptm    ? "Cortex-A15"
                             : protocol == Protocol::etm4 ? "Cortex-A72"
                                                          : "ARM-AA64";
    const char* const type = protocol == Protocol::ptm    ? "PTM1.1"
                             : protocol == Protocol::etm4 ? "ETM4"
                                                          : "ETE";

    const std::string dumps = dump_code(folder, execution.mappings);
    std::string devices;
    std::string sources;
    std::string buffers;
    for (unsigned cpu = 0; cpu < options.cpus; ++cpu) {
        save_file(fmt::format("{}/cpu{}.ini", folder, cpu),
                  {fmt::format("[device]\nname=cpu{}\nclass=core\ntype={}\n", cpu, core), dumps});
        std::string unit =
            fmt::format("[device]\nname=unit{}\nclass=trace_source\ntype={}\n\n[regs]\n", cpu, type);
        for (const Register& each : registers_of(options.unit, trace_id_of(cpu))) {
            unit += fmt::format("{}={:#010x}\n", each.name, each.value);
        }
        save_file(fmt::format("{}/unit{}.ini", folder, cpu), {unit});
        devices += fmt::format("cpu{0}=cpu{0}.ini\nunit{0}=unit{0}.ini\n", cpu);
        sources += fmt::format("cpu{0}=unit{0}\n", cpu);
        buffers += fmt::format("unit{}=ETR\n", cpu);
    }
    save_file(folder + "/snapshot.ini",
              {"[snapshot]\nversion=1.0\ndescription=Simulated trace\n\n[device_list]\n", devices,
               "\n[trace]\nmetadata=trace.ini\n"});
    save_file(folder + "/trace.ini",
              {"[trace_buffers]\nbuffers=buffer0\n\n[buffer0]\nname=ETR\nfile=trace.bin\nformat=",
               options.raw ? "source_data" : "coresight", "\n\n[core_trace_sources]\n", sources,
               "\n[source_buffers]\n", buffers});
    std::string bytes;
    for (const Chunk& chunk : trace.chunks) {
        bytes += as_text(chunk.bytes);
    }
    save_file(folder + "/trace.bin", {bytes});
}

}  // namespace braid::simulate
