#include "execution/etm_trace.hpp"

#include <algorithm>
#include <bitset>
#include <numeric>
#include <set>
#include <utility>

#include "base/byte_reader.hpp"
#include "base/sort_stably.hpp"
#include "coresight/statistics.hpp"
#include "execution/etm_slice.hpp"

namespace braid::execution {
namespace {

using coresight::Packet;
using coresight::PacketKind;

std::uint64_t timestamp_in(const Packet& packet) {
    if (packet.kind == PacketKind::local_timestamp) return packet.value;
    return packet.kind == PacketKind::timestamp || packet.has(Packet::has_timestamp) ? packet.timestamp : 0;
}

Time saturated(long double time) {
    constexpr auto limit = static_cast<long double>(furthest_time);
    return static_cast<Time>(std::clamp(time, -limit, limit));
}

}  // namespace

coresight::Layout EtmSink::layout() const {
    coresight::Layout made{framing};
    for (const EtmUnit& unit : units) {
        made.sources.push_back(unit.source);
    }
    return made;
}

std::uint64_t EtmSlice::size() const {
    std::uint64_t sum = 0;
    for (const Part& part : parts) {
        sum += part.bytes.size();
    }
    return sum;
}

EtmSlice::Part EtmSlice::at(std::uint64_t offset, std::uint64_t most) const {
    for (const Part& part : parts) {
        if (offset < part.bytes.size() || &part == &parts.back())
            return {clip(part.bytes, offset, most), part.file_offset + offset, part.is_mapped};
        offset -= part.bytes.size();
    }
    return {};
}

struct EtmTrace::PacketEngine {
    explicit PacketEngine(const EtmSink& sink)
        : decoder(sink.layout(), [this](std::span<const Packet> packets) {
              for (Packet packet : packets) {
                  packet.offset -= base;
                  if (visit && !(*visit)(packet)) visit = nullptr;
              }
          }) {}

    const PacketVisitor* visit = nullptr;
    std::uint64_t pushed = 0;
    std::uint64_t base = 0;
    coresight::PacketDecoder decoder;
};

EtmTrace::EtmTrace(std::shared_ptr<CodeMap> code_map, EtmCapture capture)
    : Trace(std::move(code_map)),
      capture_(std::move(capture)),
      idle_(capture_.sinks.size()),
      idle_for_packets_(capture_.sinks.size()) {}

EtmTrace::~EtmTrace() = default;

void EtmTrace::list_idle_cycles() {
    for (EtmSink& sink : capture_.sinks) {
        for (EtmUnit& unit : sink.units) {
            unit.source.config.lists_idle_cycles = true;
        }
    }
}

std::string EtmTrace::protocol() const {
    std::set<coresight::Protocol> protocols;
    for (const EtmSink& sink : capture_.sinks) {
        for (const EtmUnit& unit : sink.units) {
            protocols.insert(unit.source.config.protocol);
        }
    }
    std::string names;
    for (const coresight::Protocol each : protocols) {
        names.append(names.empty() ? "" : ", ").append(name_of(each));
    }
    return names;
}

coresight::Statistics EtmTrace::list_elements(const EtmSlice& slice, const ElementVisitor& visit,
                                              Losses& losses) {
    if (const auto lock = code_map().lock(); !is_prepared_) prepare();
    SliceDecoder decoder(*this, slice, 0, false, Detail::runs);
    const coresight::Statistics statistics = decoder.list(visit);
    losses = std::move(decoder.losses);
    return statistics;
}

coresight::Statistics EtmTrace::list_packets(const EtmSlice& slice, const PacketVisitor& visit,
                                             std::uint64_t from, std::uint64_t to) {
    auto& idle = idle_for_packets_[slice.sink];
    std::unique_ptr<PacketEngine> engine;
    if (const auto lock = code_map().lock(); !idle.empty()) {
        engine = std::move(idle.back());
        idle.pop_back();
    }
    if (!engine) engine = std::make_unique<PacketEngine>(capture_.sinks[slice.sink]);
    const coresight::Statistics before = engine->decoder.statistics();
    engine->visit = &visit;
    engine->base = engine->pushed - from;
    to = std::min(to, slice.size());
    for (std::uint64_t step = 64; from < to && engine->visit; step = std::min(step * 2, probe_size)) {
        const Bytes bytes = slice.at(from, std::min(step, to - from)).bytes;
        engine->decoder.push(bytes);
        engine->pushed += bytes.size();
        from += bytes.size();
    }
    engine->decoder.reset();
    engine->visit = nullptr;
    const auto lock = code_map().lock();
    return idle.emplace_back(std::move(engine))->decoder.statistics() - before;
}

std::optional<std::uint64_t> EtmTrace::first_timestamp(const EtmSlice& slice, std::uint64_t from) {
    std::uint64_t found = 0;
    list_packets(
        slice, [&](const Packet& packet) { return (found = timestamp_in(packet)) == 0; }, from,
        from + probe_size);
    return found != 0 ? std::optional(found) : std::nullopt;
}

std::optional<std::uint64_t> EtmTrace::last_timestamp(const EtmSlice& slice, std::uint64_t tail_size) {
    std::uint64_t found = 0;
    const auto note = [&](const Packet& packet) {
        found = std::max(found, timestamp_in(packet));
        return true;
    };
    list_packets(slice, note, (std::max(slice.size(), tail_size) - tail_size) / frame_size * frame_size);
    return found != 0 ? std::optional(found) : std::nullopt;
}

Time EtmTrace::time_of(std::uint64_t timestamp) const {
    return saturated(capture_.convert ? static_cast<long double>(capture_.convert(timestamp))
                                      : line_(timestamp));
}

/// A gap lasts from the end of the slice before it, or from when its own slice was begun, to the first
/// timestamp that is left.
void EtmTrace::measure_gaps(const std::vector<std::optional<std::uint64_t>>& firsts) {
    Time missing = 0;
    std::size_t stamped = 0;
    const EtmSlice* before = nullptr;
    for (std::size_t index = 0; index < firsts.size(); ++index) {
        const EtmSlice& slice = capture_.slices[index];
        const std::optional<std::uint64_t> first = firsts[index];
        if (!first) continue;
        ++stamped;
        const bool follows_gap = before && before->lacks_end;
        const Time since =
            follows_gap ? before->end : std::max(slice.begin, before ? before->end : slice.begin);
        if (follows_gap || slice.lacks_start)
            missing += std::clamp(time_of(*first), since, slice.end) - since;
        before = &slice;
    }
    // The timestamps of one slice that lacks its start have no known pace.
    if (missing == 0 || (!capture_.convert && stamped == 1)) return;
    code_map().note_gaps(missing, capture_.slices.back().end - capture_.slices.front().begin);
}

void EtmTrace::prepare() {
    if (is_prepared_) return;
    is_prepared_ = true;

    std::vector<std::optional<std::uint64_t>> firsts;
    for (const EtmSlice& slice : capture_.slices) {
        const bool may_have_any = std::ranges::any_of(
            capture_.sinks[slice.sink].units,
            [](const EtmUnit& unit) { return unit.source.memory || unit.has_timestamps(); });
        firsts.push_back(may_have_any ? first_timestamp(slice, 0) : std::nullopt);
    }
    const bool has_timestamps = std::ranges::any_of(firsts, [](auto& first) { return first.has_value(); });
    const bool can_spread = capture_.has_times || (!capture_.slices.empty() && capture_.slices[0].time_at);
    clock_ = has_timestamps ? Clock::timestamps : can_spread ? Clock::spread : Clock::counted;
    if (has_timestamps && capture_.has_times && !capture_.convert) fit_timestamps(firsts);
    if (has_timestamps && capture_.has_times) measure_gaps(firsts);

    // A little runs before the first timestamp, and a fitted line is only roughly right.
    constexpr Time lead = 1000;
    const bool is_fitted = has_timestamps && capture_.has_times && !capture_.convert;
    const Time slack = is_fitted ? (capture_.slices.back().end - capture_.slices.front().begin) / 16 : 0;
    std::vector<std::pair<Piece, const EtmSlice*>> placed;
    Time previous = 0;
    for (const EtmSlice& slice : capture_.slices) {
        Piece piece = capture_.has_times ? Piece{slice.begin, slice.end} : Piece{previous};
        if (const auto first = firsts[placed.size()]) {
            const Time time = time_of(*first);
            piece.begin = previous = time < lead ? std::min<Time>(time, 0) : time - lead;
            const bool is_bounded = capture_.has_times && slice.end >= time - slack;
            piece.end =
                is_bounded ? saturated(static_cast<long double>(slice.end) + slack) : timeline::end_of_time;
        }
        placed.emplace_back(piece, &slice);
    }
    sort_stably(placed, [](const auto& each) { return each.first.begin; });
    for (const auto& [piece, slice] : placed) {
        pieces_.push_back(piece);
        slices_by_piece_.push_back(slice);
    }
}

Timing EtmTrace::timing() {
    prepare();
    return clock_ == Clock::timestamps && capture_.convert ? Timing::exact : Timing::unaligned;
}

bool EtmTrace::has_times() {
    prepare();
    return clock_ != Clock::counted;
}

timeline::TimeUnit EtmTrace::unit() {
    prepare();
    if (clock_ == Clock::spread) return capture_.offset_unit;
    const bool is_in_ticks = clock_ == Clock::timestamps && !capture_.has_times && !capture_.convert;
    return is_in_ticks ? timeline::TimeUnit::ticks : Trace::unit();
}

const std::vector<Piece>& EtmTrace::pieces() {
    prepare();
    return pieces_;
}

bool EtmTrace::may_hide_tasks() const {
    const auto is_bare_core = [](const EtmUnit& unit) {
        return unit.source.memory && unit.source.config.protocol <= coresight::Protocol::ete;
    };
    return std::ranges::any_of(
        capture_.sinks, [&](const EtmSink& sink) { return std::ranges::any_of(sink.units, is_bare_core); });
}

std::size_t EtmTrace::most_at_once() const {
    std::set<std::pair<std::int32_t, std::string_view>> processors;
    for (const EtmSink& sink : capture_.sinks) {
        for (const EtmUnit& unit : sink.units) {
            processors.emplace(unit.cpu, unit.name);
        }
    }
    return std::max<std::size_t>(processors.size(), 1);
}

/// A late place in `slice` from which every source synchronises before `from`.
std::uint64_t EtmTrace::find_start(const EtmSlice& slice, Time from) {
    const EtmSink& sink = capture_.sinks[slice.sink];
    const std::uint64_t size = slice.size();
    // ITM's times are sums from the start, and other framings have no known boundaries.
    const bool can_seek = sink.framing <= coresight::Framing::aligned &&
                          std::ranges::none_of(sink.units, [](const EtmUnit& unit) {
                              return unit.source.config.protocol == coresight::Protocol::itm;
                          });
    if (!can_seek || size <= probe_size || clock_ == Clock::counted || slice.time_at) return 0;
    std::uint64_t target = 0;
    if (clock_ == Clock::spread && from > slice.begin) {
        const long double share =
            (static_cast<long double>(from) - slice.begin) / (slice.end - slice.begin + 1);
        target = static_cast<std::uint64_t>(std::min(share, 1.0L) * size) / probe_size * probe_size;
    }
    for (std::uint64_t limit = size; clock_ == Clock::timestamps && limit - target > probe_size;) {
        const std::uint64_t middle = std::midpoint(target, limit) / frame_size * frame_size;
        const auto timestamp = first_timestamp(slice, middle);
        (timestamp && time_of(*timestamp) < from ? target : limit) = middle;
    }
    if (target == 0) return 0;

    // Only a source that has something to say from there on needs to be in step.
    std::bitset<coresight::source_limit> waiting;
    coresight::FrameUnpacker unpacker(sink.framing, [&](std::span<const coresight::Run> runs) {
        for (const coresight::Run& run : runs) {
            waiting.set(run.source);
        }
    });
    for (std::uint64_t next = target; sink.units.size() > 1 && next < size;) {
        const Bytes bytes = slice.at(next).bytes;
        unpacker.push(bytes);
        next += bytes.size();
    }
    for (std::uint64_t distance = probe_size; distance < target; distance *= 2) {
        std::bitset<coresight::source_limit> missing;
        for (const EtmUnit& unit : sink.units) {
            const std::size_t id = unit.source.id.value_or(0);
            missing[id] = sink.units.size() == 1 || waiting[id];
        }
        const auto note = [&](const Packet& packet) {
            if (packet.kind == PacketKind::alignment) missing.reset(packet.source);
            return missing.any();
        };
        list_packets(slice, note, target - distance, target);
        if (missing.none()) return target - distance;
    }
    return 0;
}

std::unique_ptr<PieceDecoder> EtmTrace::open(std::size_t piece, Time from, bool wants_times, Detail detail) {
    prepare();
    const EtmSlice& slice = *slices_by_piece_[piece];
    const std::uint64_t start = from > pieces_[piece].begin ? find_start(slice, from) : 0;
    return std::make_unique<SliceDecoder>(*this, slice, start, wants_times, detail);
}

}  // namespace braid::execution
