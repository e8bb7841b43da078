#include "formats/capture/firmware/cores.hpp"

namespace braid::capture {
namespace {

using execution::EtmUnit;

bool is_firmware(const EtmUnit& unit) {
    const coresight::Config& config = unit.source.config;
    return config.protocol == coresight::Protocol::itm ||
           (config.profile == coresight::Profile::microcontroller &&
            config.protocol != coresight::Protocol::stm);
}

/// Replaces the source that stands for any trace ID with one for each ID that the buffer has.
void name_every_source(execution::EtmSink& sink, const execution::EtmSlice& slice, std::int32_t& next_cpu) {
    if (sink.framing == coresight::Framing::none) {
        // The ID becomes a thread's, and 0 would be the idle thread.
        for (EtmUnit& unit : sink.units) {
            unit.source.id = std::max<std::uint8_t>(unit.source.id.value_or(0), 1);
        }
    }
    const auto any = std::ranges::find_if(sink.units, [](const EtmUnit& unit) { return !unit.source.id; });
    if (any == sink.units.end()) return;
    const EtmUnit model = std::move(*any);
    sink.units.erase(any);

    std::array<std::uint64_t, coresight::source_limit> sizes{};
    coresight::FrameUnpacker unpacker(sink.framing, [&](std::span<const coresight::Run> runs) {
        for (const coresight::Run& run : runs) {
            sizes[run.source] += run.size;
        }
    });
    for (const execution::EtmSlice::Part& part : slice.parts) {
        unpacker.push(part.bytes);
    }
    unpacker.finish();
    // A damaged frame gives a few bytes to an ID that no source has.
    constexpr std::uint64_t least_size = 64;
    const bool has_others = !sink.units.empty();
    for (const EtmUnit& unit : sink.units) {
        sizes[unit.source.id.value_or(0)] = 0;
    }
    for (std::size_t id = 0; id < sizes.size(); ++id) {
        if (sizes[id] < (has_others ? least_size : 1)) continue;
        EtmUnit& unit = sink.units.emplace_back(model);
        unit.source.id = static_cast<std::uint8_t>(id);
        if (unit.cpu != timeline::no_id) unit.cpu = next_cpu++;
    }
}

}  // namespace

SourceTrace trace_of(const execution::EtmCapture& capture, std::size_t buffer, const EtmUnit& unit) {
    SourceTrace trace{.framing = capture.sinks[buffer].framing, .source = unit.source};
    for (const execution::EtmSlice::Part& part : capture.slices[buffer].parts) {
        trace.parts.push_back(part.bytes);
    }
    return trace;
}

std::vector<FirmwareSource> take_firmware_sources(execution::EtmCapture& capture, bool has_code) {
    std::int32_t next_cpu = 0;
    for (const execution::EtmSink& sink : capture.sinks) {
        for (const EtmUnit& unit : sink.units) {
            if (unit.source.id) next_cpu = std::max(next_cpu, unit.cpu + 1);
        }
    }
    std::vector<FirmwareSource> sources;
    for (std::size_t buffer = 0; buffer < capture.sinks.size(); ++buffer) {
        execution::EtmSink& sink = capture.sinks[buffer];
        if (std::ranges::none_of(sink.units, is_firmware)) continue;
        name_every_source(sink, capture.slices[buffer], next_cpu);
        std::vector<EtmUnit> followed;
        for (const EtmUnit& unit : sink.units) {
            if (!is_firmware(unit)) {
                followed.push_back(unit);
                continue;
            }
            FirmwareSource source{trace_of(capture, buffer, unit), unit, buffer};
            source.survey = survey(source.trace);
            if (!source.survey.has_trace) continue;
            source.is_followed = has_code && !source.is_itm();
            if (source.is_followed) followed.push_back(unit);
            sources.push_back(std::move(source));
        }
        sink.units = std::move(followed);
    }
    return sources;
}

}  // namespace braid::capture
