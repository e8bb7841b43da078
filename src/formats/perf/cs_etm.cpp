#include <linux/perf_event.h>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/sort_stably.hpp"
#include "execution/etm_trace.hpp"
#include "formats/perf/auxtrace.hpp"
#include "kernel_abi/perf_records.hpp"

// The cs_etm form of AUXTRACE_INFO (tools/perf/util/cs-etm.h), and which trace ID is which processor's.

namespace braid::perf {
namespace {

using coresight::Protocol;
using kernel_abi::ete_magic;
using kernel_abi::etm3_magic;
using kernel_abi::etm4_magic;

constexpr std::uint64_t newest_version = 2;
constexpr std::uint64_t raw_format = 0x100;
/// The most that Linux can be built for on Arm.
constexpr std::size_t most_processors = 4096;

struct Processor {
    execution::EtmUnit unit;
    /// Its timestamps come from the counter that perf's clock is made of.
    bool has_virtual_time = false;
    std::uint32_t sink = 0;
    bool has_hardware_id = false;
};

void check_processor_count(std::size_t count) {
    if (count > most_processors)
        throw Error(fmt::format("it has more than the limit of {} processors", most_processors));
}

Processor read_processor(ByteReader& info, std::uint64_t version) {
    const std::uint64_t magic = info.u64();
    if (magic != etm3_magic && magic != etm4_magic && magic != ete_magic)
        throw Error(fmt::format("it has a trace unit of an unknown kind, {:#x}", magic));
    Processor processor;
    processor.unit.cpu = static_cast<std::int32_t>(info.u64());
    processor.unit.name = "cpu" + std::to_string(processor.unit.cpu);
    const std::uint64_t count = version != 0          ? info.u64()
                                : magic == etm3_magic ? 4
                                : magic == etm4_magic ? 7
                                                      : 8;
    ByteReader words(info.take_array(count, 8), info.order());
    const auto next = [&] { return words.at_end() ? 0 : static_cast<std::uint32_t>(words.u64()); };

    coresight::Config& config = processor.unit.source.config;
    (magic == etm3_magic ? config.etmcr : config.trcconfigr) = next();
    processor.unit.source.id = static_cast<std::uint8_t>(next() & 0x7f);
    if (magic == etm3_magic) {
        config.etmccer = next();
        config.etmidr = next();
        config.protocol = (config.etmidr & 0x300) == 0x300 ? Protocol::ptm : Protocol::etm3;
        return processor;
    }
    config.trcidr0 = next();
    config.trcidr1 = next();
    config.trcidr2 = next();
    config.trcidr8 = next();
    next();
    if (magic == ete_magic) config.trcdevarch = next();
    processor.has_virtual_time = next() == 1;
    // simpleperf has called ETE units ETMv4, and ETMv4 units ETE, so the registers decide.
    constexpr std::uint32_t first_ete = 0x47705a13;
    const bool is_ete = config.trcdevarch != 0 ? (config.trcdevarch >> 12 & 0xf) == 5
                                               : magic == ete_magic || (config.trcidr1 >> 8 & 0xf) == 0xf;
    config.protocol = is_ete ? Protocol::ete : Protocol::etm4;
    if (is_ete && config.trcdevarch == 0) config.trcdevarch = first_ete;
    return processor;
}

std::vector<Processor> read_processors(const Header& header) {
    ByteReader info(header.aux_info(), header.order());
    info.u64();
    const std::uint64_t version = info.u64();
    if (version > newest_version) {
        throw Error(fmt::format("its cs_etm header has version {}, and this braid reads up to {}", version,
                                newest_version));
    }
    const auto count = static_cast<std::uint32_t>(info.u64());
    info.u64();
    check_processor_count(count);
    std::vector<Processor> processors;
    while (processors.size() < count) {
        processors.push_back(read_processor(info, version));
        processors.back().unit.source.config.check_supported();
    }
    if (processors.empty()) throw Error("its cs_etm header describes no processor");
    return processors;
}

std::vector<Processor>::iterator find_processor(std::vector<Processor>& processors, std::int32_t cpu) {
    return std::ranges::find(processors, cpu, [](const Processor& processor) { return processor.unit.cpu; });
}

/// Kernels that hand out IDs as they are needed announce them, and the header's are then only guesses.
void apply_hardware_ids(const std::vector<HardwareId>& ids, std::vector<Processor>& processors) {
    for (const auto& [cpu, value] : ids) {
        if (value >> 60 != 0) throw Error("its trace IDs are announced in a form newer than this braid");
        const auto id = static_cast<std::uint8_t>(value & 0x7f);
        auto processor = find_processor(processors, cpu);
        if (processor == processors.end()) {
            if (std::ranges::any_of(processors, [&](auto& each) { return each.unit.source.id == id; }) &&
                cpu < 0)
                continue;
            check_processor_count(processors.size() + 1);
            processor = processors.insert(processors.end(), processors.front());
            processor->unit.cpu = cpu;
            processor->unit.name = "cpu" + std::to_string(cpu);
        }
        processor->unit.source.id = id;
        processor->sink = value >> 56 != 0 ? static_cast<std::uint32_t>(value >> 8) : 0;
        processor->has_hardware_id = true;
    }
    sort_stably(processors, [](const Processor& processor) { return !processor.has_hardware_id; });
}

execution::EtmSink make_sink(const std::vector<Processor>& processors, const Processor& writer, bool is_raw) {
    if (is_raw) return {writer.unit.name, coresight::Framing::none, {writer.unit}};
    execution::EtmSink sink{writer.sink != 0 ? fmt::format("sink-{:x}", writer.sink) : "sink"};
    for (const Processor& processor : processors) {
        const bool is_taken = std::ranges::any_of(
            sink.units, [&](auto& unit) { return unit.source.id == processor.unit.source.id; });
        if (processor.sink == writer.sink && !is_taken) sink.units.push_back(processor.unit);
    }
    return sink;
}

/// Linux's TRBE driver fills what it skips with ETE's Ignore packets: between AUX records, and for an erratum
/// at the start of one. They come before any synchronisation point, and would count as trace that was lost.
/// Returns false if there is nothing else.
bool skip_padding(std::vector<AuxChunk>& parts) {
    constexpr std::uint8_t ignore_packet = 0x70;
    for (; !parts.empty(); parts.erase(parts.begin())) {
        AuxChunk& part = parts.front();
        const auto first = std::ranges::find_if(part.bytes, [](auto byte) { return byte != ignore_packet; });
        part.file_offset += first - part.bytes.begin();
        part.bytes = Bytes(first, part.bytes.end());
        const bool is_perfs_padding = parts.size() == 1 && part.bytes.size() <= most_padding &&
                                      std::ranges::all_of(part.bytes, [](auto byte) { return byte == 0; });
        if (!part.bytes.empty() && !is_perfs_padding) return true;
    }
    return false;
}

/// While the kernel reads an ETR, a thread may start on another processor. The sink then stays stopped under
/// it, and hands over the same bytes again. Only with timestamps can equal bytes be no coincidence.
bool repeats(const execution::EtmSlice& slice, const execution::EtmSlice& earlier) {
    for (std::uint64_t offset = 0; offset < earlier.size();) {
        const Bytes old = earlier.at(offset).bytes;
        const Bytes bytes = slice.at(offset, old.size()).bytes;
        if (bytes.empty() || !std::ranges::equal(bytes, old.first(bytes.size()))) return false;
        offset += bytes.size();
    }
    return earlier.size() == slice.size();
}

/// What ran meanwhile is lost.
void drop_repeats(execution::EtmCapture& capture) {
    std::vector<execution::EtmSlice> kept;
    std::map<std::size_t, std::size_t> latest;
    for (execution::EtmSlice& slice : capture.slices) {
        const execution::EtmSink& sink = capture.sinks[slice.sink];
        const auto earlier = latest.find(slice.sink);
        // Between the holds of a sleeping program, a unit only synchronises, and that is always alike.
        const bool may_be_idle = slice.tid == timeline::no_id && slice.size() <= 80;
        if (earlier != latest.end() && !may_be_idle && sink.units.size() > 1 &&
            sink.units.front().has_timestamps() && repeats(slice, kept[earlier->second])) {
            kept[earlier->second].lacks_end = true;
            continue;
        }
        latest[slice.sink] = kept.size();
        kept.push_back(std::move(slice));
    }
    capture.slices = std::move(kept);
}

}  // namespace

std::shared_ptr<execution::Trace> open_cs_etm(AuxTrace trace) {
    std::vector<Processor> processors = read_processors(*trace.header);
    apply_hardware_ids(trace.hardware_ids, processors);
    execution::EtmCapture capture{.has_times = trace.has_times, .owner = trace.header};
    const auto& conversion = trace.header->time_conversion();
    if (conversion && std::ranges::all_of(processors, &Processor::has_virtual_time))
        capture.convert = *conversion;

    std::map<std::pair<bool, std::int64_t>, std::size_t> sinks;
    const auto writer_on = [&](std::int32_t cpu) -> const Processor& {
        const auto found = find_processor(processors, cpu);
        return found != processors.end() ? *found : processors.front();
    };
    // What a shared sink holds after a stop may be announced by any of its processors.
    std::map<std::uint32_t, bool> has_stopped;
    auto stop = trace.stops.begin();
    for (AuxSlice& slice : trace.slices) {
        const bool is_raw = (slice.flags & aux_format_mask) == raw_format;
        if (is_raw && !skip_padding(slice.parts)) continue;
        for (; stop != trace.stops.end() && stop->moment < slice.end; ++stop) {
            if (stop->cpu != timeline::no_id) has_stopped[writer_on(stop->cpu).sink] = true;
        }
        const Processor& writer = writer_on(slice.cpu);
        const bool follows_stop = std::exchange(has_stopped[writer.sink], false);
        const auto [sink, is_new] = sinks.try_emplace(
            {is_raw, is_raw ? std::int64_t{writer.unit.cpu} : writer.sink}, capture.sinks.size());
        if (is_new) capture.sinks.push_back(make_sink(processors, writer, is_raw));

        // A sink with frames overwrites its oldest trace when it is full, and TRBE stops. Either is then
        // turned off, and the thread's next trace may be on another processor, so the end is marked too.
        const bool is_turned_off = (slice.flags & PERF_AUX_FLAG_TRUNCATED) != 0;
        const bool is_cut =
            slice.flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION);
        execution::EtmSlice& added = capture.slices.emplace_back(
            execution::EtmSlice{.sink = sink->second,
                                .begin = slice.begin,
                                .end = slice.end,
                                .cpu = slice.cpu,
                                .tid = slice.tid,
                                .lacks_start = slice.lacks_start || ((is_cut || follows_stop) && !is_raw),
                                .lacks_end = is_turned_off || (is_cut && is_raw)});
        for (const AuxChunk& part : slice.parts) {
            added.parts.push_back({part.bytes, part.file_offset, part.is_mapped});
        }
    }
    drop_repeats(capture);
    if (capture.sinks.empty()) capture.sinks.push_back(make_sink(processors, processors.front(), false));
    return std::make_shared<execution::EtmTrace>(std::move(trace.code_map), std::move(capture));
}

}  // namespace braid::perf
