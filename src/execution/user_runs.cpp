#include "execution/user_runs.hpp"

#include <algorithm>

#include "base/sort_stably.hpp"

namespace braid::execution {
namespace {

Time shift_into_turns(std::span<const UserRuns::Run> runs, const process::History& history) {
    for (Time reach = 1000; reach <= 1'024'000; reach *= 4) {
        // The shifts that would put some run between two turns.
        std::vector<std::pair<Time, Time>> barred;
        for (const UserRuns::Run& run : runs) {
            const auto before = history.switches_on(run.cpu, timeline::no_time, run.begin - reach);
            std::optional<Time> left;
            if (!before.empty() && before.back().is_out) left = before.back().moment;
            for (const auto& [moment, is_out] :
                 history.switches_on(run.cpu, run.begin - reach, run.end + reach)) {
                if (left && !is_out) barred.emplace_back(*left - run.end, moment - run.begin);
                left = is_out ? std::optional(moment) : std::nullopt;
            }
            if (left) barred.emplace_back(*left - run.end, reach + 1);
        }
        std::ranges::sort(barred);
        Time later = 0;
        for (const auto& [low, high] : barred) {
            if (low <= later) later = std::max(later, high);
        }
        std::ranges::sort(barred, std::greater(), &std::pair<Time, Time>::second);
        Time earlier = 0;
        for (const auto& [low, high] : barred) {
            if (high > earlier) earlier = std::min(earlier, low - 1);
        }
        if (std::min(later, -earlier) <= reach) return later <= -earlier ? later : earlier;
    }
    return 0;
}

}  // namespace

void UserRuns::see(const coresight::Packet& packet) {
    using coresight::Packet;
    using coresight::PacketKind;
    Source& source = sources_[packet.source];
    if (packet.has(Packet::has_context) || packet.kind == PacketKind::instruction_sync)
        source = {.is_in_user_code = packet.context.exception_level <= 0};
    // A timestamp with nothing after it may be from when the unit was turned off.
    const bool has_run = packet.kind == PacketKind::atoms || packet.kind == PacketKind::exception;
    if (has_run && source.is_in_user_code && source.stamped_at) extend(packet.source, *source.stamped_at);
    if (packet.kind == PacketKind::exception || packet.has(Packet::has_exception)) source = {};
}

void UserRuns::extend(std::uint8_t id, Time time) {
    Source& source = sources_[id];
    source.stamped_at.reset();
    if (source.run) {
        runs_[*source.run].end = time;
        return;
    }
    const auto unit = std::ranges::find_if(
        sink_.units, [&](const EtmUnit& each) { return each.source.id.value_or(id) == id; });
    if (unit == sink_.units.end()) return;
    source.run = runs_.size();
    runs_.push_back({unit->cpu, time, time});
}

Time UserRuns::shift_at(Time moment, const process::History& history) {
    // The clock's error hardly changes in this time.
    constexpr Time stretch = 32'000'000;
    const auto [known, is_new] = shifts_.try_emplace(moment / stretch);
    if (!is_new) return known->second;
    if (shifts_.size() == 1) sort_stably(runs_, &Run::begin);
    const auto from = [&](Time time) { return std::ranges::lower_bound(runs_, time, {}, &Run::begin); };
    const Time begin = known->first * stretch;
    known->second =
        shift_into_turns({from(begin - stretch / 8), from(begin + stretch + stretch / 8)}, history);
    return known->second;
}

}  // namespace braid::execution
