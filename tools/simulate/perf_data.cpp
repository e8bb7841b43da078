#include <algorithm>
#include <functional>

#include "simulate/captures.hpp"
#include "simulate/perf_file.hpp"

namespace braid::simulate {
namespace {

/// Version 1 of cs_etm's AUXTRACE_INFO.
std::vector<std::uint64_t> describe_units(const TraceOptions& options) {
    const Protocol protocol = options.unit.protocol;
    std::vector<std::uint64_t> words = {1, std::uint64_t{PerfFile::pmu_type} << 32 | options.cpus, 0};
    for (unsigned cpu = 0; cpu < options.cpus; ++cpu) {
        std::vector<Register> registers = registers_of(options.unit, trace_id_of(cpu));
        if (protocol != Protocol::ptm) registers.push_back({"TS_SOURCE", 1});  // The virtual counter
        const std::uint64_t magic = protocol == Protocol::ptm    ? 0x30
                                    : protocol == Protocol::etm4 ? 0x40
                                                                 : 0x50;
        words.insert(words.end(), {magic * 0x0101010101010101, cpu, registers.size()});
        for (const Register& each : registers) {
            words.push_back(each.value);
        }
    }
    return words;
}

}  // namespace

void write_perf_data(const std::string& path, const Execution& execution, const Trace& trace,
                     const PerfOptions& options) {
    using Moment = PerfFile::Moment;
    constexpr std::uint32_t cs_etm = 3;
    constexpr std::uint64_t raw_format = 0x100;
    const UnitOptions& unit = trace.options.unit;
    PerfFile file({.pmu = "cs_etm",
                   .config = std::uint64_t{unit.context_ids} << 14 | std::uint64_t{unit.timestamps} << 28 |
                             std::uint64_t{unit.return_stack} << 29,
                   .architecture = execution.is_64_bit ? "aarch64" : "armv7l",
                   .cpus = trace.options.cpus,
                   .per_thread = options.per_thread,
                   .uses_raw_clock = options.uses_raw_clock});
    file.add_trace_info(cs_etm, describe_units(trace.options));

    std::multimap<std::uint64_t, std::function<void()>> records;
    for (const Repetition& repetition : trace.repetitions) {
        const std::uint32_t process = execution.threads.front() + repetition.id_offset;
        Moment moment = {process, process, execution.start_time + repetition.time_offset};
        records.emplace(moment.time, [&, moment] { file.add_process(moment, execution.name); });
        for (Mapping mapping : execution.mappings) {
            if (mapping.path.starts_with(options.root + '/')) mapping.path.erase(0, options.root.size());
            moment.time = mapping.time + repetition.time_offset;
            records.emplace(moment.time, [&, moment, mapping] { file.add_mapping(moment, mapping); });
        }
    }
    std::map<std::uint32_t, Moment> exits;
    for (const Chunk& chunk : trace.chunks) {
        const Moment start = {chunk.process, chunk.thread, chunk.start_time, chunk.cpu};
        const Moment end = {chunk.process, chunk.thread, chunk.end_time, chunk.cpu};
        if (exits.insert_or_assign(chunk.thread, end).second && chunk.thread != chunk.process)
            records.emplace(start.time, [&, start] { file.add_thread(start); });
        records.emplace(start.time, [&, start] { file.add_switch(start, false); });
        records.emplace(end.time, [&, end] {
            file.add_trace(end, chunk.bytes, trace.options.raw ? raw_format : 0);
            file.add_switch(end, true);
        });
    }
    for (const auto& last : exits) {
        records.emplace(last.second.time, [&] { file.add_exit(last.second); });
    }
    for (const auto& [time, add] : records) {
        add();
    }
    file.save(path);
}

}  // namespace braid::simulate
