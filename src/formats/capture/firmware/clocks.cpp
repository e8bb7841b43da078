#include "formats/capture/firmware/clocks.hpp"

#include <fmt/core.h>

#include "formats/capture/firmware/itm_reader.hpp"

namespace braid::capture {
namespace {

using coresight::Protocol;
using timeline::TimeUnit;
using Basis = Dating::Basis;

/// The first source of `buffer` that has timestamps, apart from the ITMs.
std::optional<SourceTrace> find_stamped(const std::vector<FirmwareSource>& sources,
                                        const execution::EtmCapture& followed, std::size_t buffer) {
    for (const FirmwareSource& source : sources) {
        if (source.buffer == buffer && !source.is_itm() && source.survey.has_global_timestamps)
            return source.trace;
    }
    for (const execution::EtmUnit& unit : followed.sinks[buffer].units) {
        SourceTrace trace = trace_of(followed, buffer, unit);
        if (survey(trace).has_global_timestamps) return trace;
    }
    return std::nullopt;
}

std::shared_ptr<const OffsetClock> read_clock(const std::vector<FirmwareSource>& sources,
                                              const execution::EtmCapture& followed, std::size_t buffer,
                                              std::uint64_t frequency) {
    const auto clock = std::make_shared<OffsetClock>();
    if (const std::optional<SourceTrace> trace = find_stamped(sources, followed, buffer)) {
        Feed<coresight::Packet> feed(*trace, [&](std::span<const coresight::Packet> packets) {
            for (const coresight::Packet& packet : packets) {
                if (packet.timestamp != 0)
                    clock->add(packet.offset, time_of_ticks(packet.timestamp, frequency));
            }
        });
        while (feed.advance()) {
        }
    }
    for (const FirmwareSource& source : sources) {
        if (!clock->empty() || source.buffer != buffer || !source.is_itm() || !source.dating.has_timestamps())
            continue;
        ItmReader reader(source.trace, source.dating);
        for (std::span<const Message> messages; !(messages = reader.next()).empty();) {
            for (const Message& message : messages) {
                clock->add(message.offset, message.time);
            }
        }
    }
    return clock;
}

/// Where nothing has a timestamp.
TimeUnit choose_count(std::vector<FirmwareSource>& sources, execution::EtmCapture& followed) {
    const auto can_count = [](const FirmwareSource& source) {
        return source.is_followed || source.trace.source.config.protocol == Protocol::etm3;
    };
    const auto follows_code = [](const execution::EtmSink& sink) {
        return std::ranges::any_of(sink.units,
                                   [](auto& unit) { return unit.source.config.protocol != Protocol::stm; });
    };
    const bool counts_instructions = std::ranges::all_of(sources, can_count) &&
                                     (!sources.empty() || std::ranges::any_of(followed.sinks, follows_code));
    for (FirmwareSource& source : sources) {
        source.dating.basis = counts_instructions ? Basis::instructions : Basis::bytes;
    }
    if (counts_instructions) return TimeUnit::instructions;
    for (execution::EtmSlice& slice : followed.slices) {
        slice.time_at = [](std::uint64_t offset) { return static_cast<timeline::Time>(offset); };
    }
    return followed.offset_unit = TimeUnit::bytes;
}

}  // namespace

timeline::TimeUnit choose_clock(std::vector<FirmwareSource>& sources, LoadedCapture& loaded,
                                std::uint64_t frequency,
                                const std::function<void(const std::string&)>& note) {
    execution::EtmCapture& followed = loaded.trace;
    // The system's counter is the only one that sources share, so it comes before an ITM's own.
    const bool is_followed_stamped = execution::EtmTrace(loaded.code_map, followed).has_times();
    const bool is_global =
        is_followed_stamped || std::ranges::any_of(sources, [](const FirmwareSource& each) {
            return !each.is_itm() && each.survey.has_global_timestamps;
        });
    for (FirmwareSource& source : sources) {
        source.dating = {source.survey.has_local_timestamps && !is_global ? Basis::local_timestamps
                         : source.survey.has_global_timestamps            ? Basis::global_timestamps
                                                                          : Basis::borrowed,
                         frequency};
    }
    const auto count = [&](Basis basis) {
        return std::ranges::count(sources, basis,
                                  [](const FirmwareSource& each) { return each.dating.basis; });
    };
    if (!is_global && count(Basis::borrowed) == std::ssize(sources)) {
        if (frequency != 0) note("it has no timestamps, so --frequency changes nothing");
        return choose_count(sources, followed);
    }
    if (count(Basis::local_timestamps) != 0 &&
        count(Basis::local_timestamps) + count(Basis::global_timestamps) > 1)
        note(
            "each ITM counts its own ticks from its own start, so compare times only within one; --id reads "
            "one alone");

    followed.offset_unit = frequency == 0 ? TimeUnit::ticks : TimeUnit::nanoseconds;
    std::vector<std::shared_ptr<const OffsetClock>> clocks(followed.sinks.size());
    const auto clock_of = [&](std::size_t buffer) {
        if (!clocks[buffer]) clocks[buffer] = read_clock(sources, followed, buffer, frequency);
        return clocks[buffer];
    };
    for (FirmwareSource& source : sources) {
        if (source.dating.basis != Basis::borrowed) continue;
        source.dating.clock = clock_of(source.buffer);
        const unsigned id = source.trace.source.id.value_or(0);
        note(fmt::format(
            "source {0:#04x} has no timestamps on the others' clock, so it is placed by its order among "
            "them and its exceptions are not measured; --id {0:#04x} reads it alone",
            id));
    }
    for (std::size_t buffer = 0; !is_followed_stamped && buffer < followed.sinks.size(); ++buffer) {
        execution::EtmSink& sink = followed.sinks[buffer];
        if (sink.units.empty()) continue;
        followed.slices[buffer].time_at = [clock = clock_of(buffer)](std::uint64_t at) {
            return (*clock)(at);
        };
        if (!clock_of(buffer)->empty()) continue;
        note("buffer " + sink.name +
             " has no timestamps, so its calls are left out; --buffer reads it alone");
        sink.units.clear();
    }
    return followed.offset_unit;
}

}  // namespace braid::capture
