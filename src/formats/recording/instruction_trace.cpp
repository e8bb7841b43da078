#include "formats/recording/instruction_trace.hpp"

#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/read_whole.hpp"
#include "execution/call_events.hpp"
#include "formats/perf/open.hpp"
#include "timeline/merge.hpp"

namespace braid::recording {
namespace {

/// Each line has perf's clock, CLOCK_MONOTONIC_RAW and the uncertainty. A last line may be unfinished.
std::vector<timeline::ClockSample> read_perf_clock(const std::string& path) {
    std::istringstream lines(read_whole(path));
    std::vector<timeline::ClockSample> samples;
    timeline::ClockSample sample;
    for (timeline::Time uncertainty = 0; lines >> sample.from >> sample.to >> uncertainty;) {
        samples.push_back(sample);
    }
    return samples;
}

std::optional<timeline::ClockMap> map_onto(const timeline::ClockInfo& recording, timeline::ClockId clock,
                                           const std::string& folder) {
    std::vector<timeline::ClockSample> samples;
    if (clock == timeline::ClockId::scheduler) {
        samples = read_perf_clock(join_path(folder, "etm-clock.tsv"));
        if (!samples.empty()) clock = timeline::ClockId::monotonic_raw;
    }
    const auto link = std::ranges::find(recording.links, clock, &timeline::ClockLink::clock);
    if (link == recording.links.end() || link->samples.empty()) return std::nullopt;
    return timeline::ClockMap(samples).then(timeline::ClockMap(link->samples).inverse());
}

}  // namespace

void add_instruction_trace(const std::string& folder, std::vector<formats::Source>& sources,
                           formats::Context& context) {
    const std::string path = join_path(folder, "etm.data");
    if (!context.options.calls || access(path.c_str(), F_OK) != 0) return;
    std::optional<formats::Source> calls;
    try {
        calls = perf::open_calls(path, context);
        if (!calls) throw Error("it is not a perf.data");
    } catch (const Error& error) {
        context.warnings.damage(path, 0, std::string("the instruction trace is skipped: ") + error.what());
    }
    if (!calls || !calls->info.instructions) return;
    formats::Source& recording = sources.front();
    const auto map = map_onto(recording.info.clock, calls->info.clock.id, folder);
    if (!map || !calls->info.instructions->has_times()) {
        calls->info.clock = {.remedy = "keep the recording's etm-clock.tsv"};
        return sources.push_back(std::move(*calls));
    }
    recording.info.instructions = calls->info.instructions;
    recording.info.instruction_clock = *map;
    recording.info.details.emplace_back("instruction_trace", execution::describe(*calls->info.instructions));
    timeline::Streams streams;
    streams.push_back(std::move(recording.events));
    streams.push_back(timeline::convert_times(std::move(calls->events), *map, context.catalog));
    recording.events = timeline::merge(std::move(streams));
}

}  // namespace braid::recording
