#include "formats/recording/recording.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/quantity.hpp"
#include "formats/ctf/trace.hpp"
#include "formats/recording/functions.hpp"
#include "formats/recording/instruction_trace.hpp"
#include "formats/recording/system_calls.hpp"
#include "recording/unfinished.hpp"
#include "timeline/merge.hpp"

namespace braid::recording {
namespace {

using timeline::ClockId;

constexpr long newest_format = 1;

void cut_to_valid(ctf::TraceFiles& files, const std::string& trace, const recording::Unfinished& unfinished) {
    const auto cut = [&](ctf::NamedBytes& file) {
        const std::uint64_t valid = unfinished.valid_size(trace, file.name.substr(file.name.rfind('/') + 1));
        if (valid < file.bytes.size()) file.bytes = file.bytes.first(valid);
    };
    cut(files.metadata);
    std::ranges::for_each(files.streams, cut);
}

/// Nothing unless at least one trace under `events` is braid's.
std::vector<ctf::Trace> open_event_traces(const std::string& folder, const std::string& recording,
                                          formats::Context& context) {
    const std::string events = join_path(folder, "events");
    if (access((events + "/").c_str(), F_OK) != 0) return {};
    std::vector<ctf::Trace> traces;
    std::vector<std::pair<std::string, std::string>> failures;
    const recording::Unfinished unfinished(recording);
    if (!unfinished.note().empty()) context.warnings.note(unfinished.note());
    if (!unfinished.problem().empty())
        context.warnings.damage(recording, unfinished.problem() + "; the last events may be missing");
    std::vector<FolderEntry> entries = list_folder(events);
    if (!unfinished.leftovers().empty())
        std::ranges::move(list_folder(unfinished.leftovers()), std::back_inserter(entries));
    for (const FolderEntry& entry : entries) {
        if (!entry.is_folder || entry.name.starts_with('.')) continue;
        long format = 0;
        try {
            ctf::TraceFiles files = ctf::map_trace_folder(entry.path, context.warnings);
            if (entry.path.starts_with(events)) cut_to_valid(files, entry.name, unfinished);
            ctf::Metadata metadata =
                ctf::read_metadata(files.metadata.name, files.metadata.bytes, context.warnings);
            if (metadata.variable("tracer_name") != "braid") throw Error("braid did not write it");
            format = std::strtol(metadata.variable("braid_format").c_str(), nullptr, 10);
            if (format <= newest_format) traces.emplace_back(std::move(metadata), std::move(files), context);
        } catch (const Error& error) {
            failures.emplace_back(entry.path, error.what());
        }
        if (format > newest_format) {
            throw Error(folder + " is a recording of format " + std::to_string(format) +
                        ", and this braid reads up to " + std::to_string(newest_format) +
                        "; use a newer one");
        }
    }
    if (traces.empty()) return {};
    for (const auto& [path, problem] : failures) {
        context.warnings.damage(join_path(path, "metadata"), 0, "this part is skipped: " + problem);
    }
    return traces;
}

/// From the `braid:clock` events, in the order of their fields here.
std::vector<timeline::ClockLink> read_clock_samples(const std::vector<ctf::Trace>& traces) {
    constexpr std::string_view fields[] = {"monotonic_raw", "monotonic", "boottime", "realtime"};
    std::vector<timeline::ClockLink> links = {
        {ClockId::monotonic_raw}, {ClockId::monotonic}, {ClockId::boottime}, {ClockId::realtime}};
    for (const ctf::Trace& trace : traces) {
        const auto stream = timeline::merge(trace.streams("/stream-clock"));
        for (std::span<timeline::Event> events; !(events = stream->next()).empty();) {
            for (const timeline::Event& event : events) {
                if (event.event_class->name != "braid:clock") continue;
                const auto uncertainty =
                    static_cast<std::uint32_t>(event.fields().member("uncertainty").as_unsigned());
                for (std::size_t index = 0; index < links.size(); ++index) {
                    const timeline::Value reading = event.fields().member(fields[index]);
                    if (!reading.type().is_integer()) continue;
                    links[index].samples.push_back({event.time, reading.as_signed()});
                    links[index].uncertainty =
                        std::max<timeline::Time>({links[index].uncertainty, uncertainty, 1});
                }
            }
        }
    }
    return links;
}

bool is_kernel_data(const FolderEntry& entry) {
    constexpr std::string_view rotated = "perf.data.";
    return entry.name == "perf.data" ||
           (entry.name.starts_with(rotated) &&
            entry.name.find_first_not_of("0123456789", rotated.size()) == std::string::npos);
}

}  // namespace

std::vector<formats::Source> open(const formats::Input& input, formats::Context& context,
                                  std::vector<formats::Source> (*open_kernel_data)(const std::string& path,
                                                                                   formats::Context&)) {
    if (!input.is_folder) return {};
    const std::size_t first_class = context.catalog.classes().size();
    const std::string folder = recording::data_folder(input.path);
    const std::vector<ctf::Trace> traces = open_event_traces(folder, input.path, context);
    if (traces.empty()) return {};
    if (folder.starts_with(input.path + "/snapshot-") && !folder.ends_with("/snapshot-1")) {
        context.warnings.note("snapshots overlap, so only the latest is read, " + folder +
                              "; name another to read that");
    }

    std::vector<formats::Source> sources(1);
    formats::SourceInfo info = traces.back().info();
    info.path = input.name;
    info.format = "braid recording";
    info.clock.links = read_clock_samples(traces);
    const timeline::ClockLink& kernel_clock = info.clock.links.front();

    timeline::Streams parts;
    for (const ctf::Trace& trace : traces) {
        parts.push_back(timeline::merge(trace.streams()));
    }
    const std::size_t first_kernel_class = context.catalog.classes().size();
    std::vector<formats::Source> kernel;
    for (const FolderEntry& entry : list_folder(folder)) {
        if (!is_kernel_data(entry)) continue;
        try {
            std::ranges::move(open_kernel_data(entry.path, context), std::back_inserter(kernel));
        } catch (const Error& error) {
            context.warnings.damage(entry.path, 0,
                                    std::string("the kernel's events are skipped: ") + error.what());
        }
    }
    if (!kernel.empty() && kernel_clock.samples.empty()) {
        // As sources of their own, they get the usual warning and can be given an offset.
        std::ranges::move(kernel, std::back_inserter(sources));
    } else if (!kernel.empty()) {
        timeline::Streams streams;
        for (formats::Source& source : kernel) {
            streams.push_back(std::move(source.events));
        }
        parts.push_back(
            timeline::convert_times(name_system_calls(timeline::merge(std::move(streams)), first_kernel_class,
                                                      join_path(folder, "syscalls.tsv"), context),
                                    timeline::ClockMap(kernel_clock.samples).inverse()));
        info.details.emplace_back("kernel_events",
                                  "aligned within " + format_duration(kernel_clock.uncertainty));
    }
    auto events =
        name_functions(timeline::merge(std::move(parts)), first_class, info.clock.hostname, context);
    sources.front() = {std::move(info), std::move(events)};
    add_instruction_trace(folder, sources, context);
    return sources;
}

}  // namespace braid::recording
