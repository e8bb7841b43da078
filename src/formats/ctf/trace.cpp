#include "formats/ctf/trace.hpp"

#include <algorithm>

#include "base/quantity.hpp"
#include "timeline/merge.hpp"

namespace braid::ctf {
namespace {

timeline::ClockInfo describe_clock(const Metadata& metadata, const std::optional<ClockDeclaration>& clock) {
    using timeline::ClockId;
    timeline::ClockInfo info{.description = "none", .hostname = metadata.variable("hostname")};
    if (info.hostname.empty()) info.hostname = metadata.variable("host");
    if (!clock) return info;
    const std::string source = metadata.variable("clock_source");
    info.description = !source.empty() ? source : !clock->name.empty() ? clock->name : "unnamed";
    info.description += ", " + format_count(clock->frequency) + " Hz";
    info.boot_id = metadata.variable("boot_id");
    if (clock->from_epoch) info.id = ClockId::realtime;

    const std::string tracer = metadata.variable("tracer_name");
    if (tracer.starts_with("lttng") && clock->name == "monotonic" && clock->frequency == 1'000'000'000) {
        // LTTng counts CLOCK_MONOTONIC, and names the clock by the kernel's boot ID.
        info.links.push_back({ClockId::monotonic, {{CycleConverter(*clock)(0), 0}}});
        info.boot_id = clock->uuid;
    } else if (tracer == "perf" && !clock->from_epoch) {
        info.remedy = "record with 'perf record -k CLOCK_MONOTONIC' and read the perf.data itself";
    }
    return info;
}

}  // namespace

Trace::Trace(Metadata metadata, TraceFiles files, formats::Context& context)
    : context_(context),
      data_(std::make_shared<TraceData>(TraceData{compile(metadata, files.metadata.name, context),
                                                  std::move(files.streams), std::move(files.owner),
                                                  metadata.variable("tracer_name") == "braid"})) {
    group_files();
    info_ = {.path = files.path,
             .format = metadata.major_version == 1 ? "CTF 1.8" : "CTF 2",
             .clock = describe_clock(metadata, data_->layout.clock),
             .details = {{"byte_order", metadata.order == std::endian::big ? "big-endian" : "little-endian"},
                         {"streams", std::to_string(groups_.size())}}};
    for (const auto& variable : metadata.environment) {
        if (!variable.second.empty()) info_.details.push_back(variable);
    }
}

/// Rotation cuts a stream into files, which its instance ID and their first times put together again.
void Trace::group_files() {
    using Start = std::pair<std::uint64_t, const NamedBytes*>;
    std::map<std::pair<const StreamLayout*, std::uint64_t>, std::size_t> known;
    std::vector<std::vector<Start>> starts;
    PacketReader reader(data_->layout);
    for (const NamedBytes& file : data_->files) {
        const std::optional<Packet> packet = reader.find(file, 0, &context_.warnings);
        if (!packet) continue;
        std::size_t group = starts.size();
        // braid starts its counters anew in each file.
        if (data_->layout.has_stream_instance && packet->layout->packet_bits[registers::clock] == 64 &&
            !data_->zero_is_unknown) {
            group = known.try_emplace({packet->layout, reader.registers()[registers::stream_instance]}, group)
                        .first->second;
        }
        starts.resize(std::max(starts.size(), group + 1));
        starts[group].emplace_back(reader.registers()[registers::clock], &file);
    }
    for (std::vector<Start>& group : starts) {
        std::sort(group.begin(), group.end());
        groups_.emplace_back();
        for (const Start& start : group) {
            groups_.back().push_back(start.second);
        }
    }
}

timeline::Streams Trace::streams(std::string_view suffix) const {
    timeline::Streams streams;
    for (const auto& files : groups_) {
        if (!files.front()->name.ends_with(suffix)) continue;
        streams.push_back(read_events(data_, files, timeline::batch_capacity(groups_.size()), context_));
    }
    return streams;
}

}  // namespace braid::ctf
