// The line from timestamps to the records' clock, where the kernel gives no conversion.

#include <algorithm>
#include <bitset>

#include "execution/etm_trace.hpp"

namespace braid::execution {
namespace {

constexpr std::uint64_t edge_size = 8 << 10;

}  // namespace

/// Each processor's first user code in the slice ran just after its first switch.
void EtmTrace::anchor_at_switches(const EtmSlice& slice, std::vector<Anchor>& entries) {
    std::map<std::uint8_t, Time> waiting;
    for (const EtmUnit& unit : capture_.sinks[slice.sink].units) {
        const auto switches = code_map().history().switches_on(unit.cpu, slice.begin - 1, slice.end);
        if (unit.source.id && !switches.empty() && !switches.front().is_out)
            waiting[*unit.source.id] = switches.front().moment;
    }
    std::bitset<coresight::source_limit> is_in_user_code;
    const auto note = [&](const coresight::Packet& packet) {
        if (packet.has(coresight::Packet::has_context))
            is_in_user_code[packet.source] = packet.context.exception_level == 0;
        if (packet.kind == coresight::PacketKind::timestamp && is_in_user_code[packet.source]) {
            if (const auto found = waiting.extract(packet.source))
                entries.push_back({packet.timestamp, found.mapped()});
        }
        return !waiting.empty();
    };
    if (!waiting.empty()) list_packets(slice, note, 0, edge_size);
}

/// Timestamps on a counter of their own still order the processors, so one line is drawn through all of them.
/// It runs from the first slice that has any to the last, and is then fitted to those between.
void EtmTrace::fit_timestamps(const std::vector<std::optional<std::uint64_t>>& firsts) {
    std::vector<std::size_t> stamped;
    std::vector<Anchor> starts;
    for (std::size_t index = 0; index < firsts.size(); ++index) {
        const std::optional<std::uint64_t> first = firsts[index];
        if (first) stamped.push_back(index);
        if (first && !capture_.slices[index].lacks_start)
            starts.push_back({*first, capture_.slices[index].begin});
    }
    const auto end_of = [&](std::size_t index) {
        const EtmSlice& slice = capture_.slices[index];
        return Anchor{last_timestamp(slice, probe_size).value_or(firsts[index].value_or(0)), slice.end};
    };
    const Anchor early =
        capture_.slices[stamped.front()].lacks_start ? end_of(stamped.front()) : starts.front();
    const Anchor late = end_of(stamped.back());
    line_ = {late.timestamp, late.time};
    if (early.timestamp >= late.timestamp || early.time >= late.time) return;
    line_.rate =
        static_cast<double>(late.time - early.time) / static_cast<double>(late.timestamp - early.timestamp);

    // Few slices begin or end close to a timestamp, so many are tried, but only near their edges.
    std::vector<Anchor> ends{late};
    std::vector<Anchor> entries;
    for (std::size_t index = 0; index < stamped.size(); index += stamped.size() / 256 + 1) {
        const EtmSlice& slice = capture_.slices[stamped[index]];
        if (const auto last = last_timestamp(slice, edge_size)) ends.push_back({*last, slice.end});
        if (!slice.lacks_start) anchor_at_switches(slice, entries);
    }
    // Entries that lie close together say little of the rate.
    std::ranges::sort(entries, {}, &Anchor::timestamp);
    std::optional<TimestampLine> fitted;
    if (!entries.empty() && entries.back().time - entries.front().time > (late.time - early.time) / 2)
        fitted = fit_line(entries, {}, line_.rate);
    // Without switches: a trace starts long before its thread runs, so the ends place the line.
    if (!fitted) fitted = fit_line(starts, ends, line_.rate);
    line_ = fitted.value_or(line_);
}

}  // namespace braid::execution
