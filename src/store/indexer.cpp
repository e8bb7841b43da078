#include "store/indexer.hpp"

#include <algorithm>

namespace braid::store {
namespace {

using analysis::State;
using timeline::no_id;
using timeline::no_time;

/// Damaged times are held to this, about 73 years, so that sums and differences of two cannot overflow.
constexpr Time farthest = Time{1} << 61;
/// Past this many names, marks go by their formats.
constexpr std::size_t most_messages = 100'000;
constexpr std::size_t longest_message = 200;
constexpr std::size_t tidy_async_lanes = 32;
constexpr std::array<std::string_view, 4> state_words{"running", "runnable", "blocked", "off CPU"};

}  // namespace

Indexer::Indexer(const timeline::Catalog& catalog, Index& index)
    : index_(index), catalog_(catalog), stacks_(index.frames), analyser_(catalog, *this) {}

void Indexer::begin_machine(const std::string& host) {
    machine_ = index_.hosts.size();
    index_.hosts.push_back(host);
    cpu_tracks_.clear();
    counters_.clear();
    async_lanes_.clear();
    last_time_ = timeline::end_of_time;
}

void Indexer::see(std::span<const Event> events) {
    count(events);
    batch_ = events;
    analyser_.see(events);
}

void Indexer::finish() {
    analyser_.finish();
    ++index_.layout_version;
}

inline Time Indexer::relative(Time time) const {
    Time since = 0;
    if (__builtin_sub_overflow(time, index_.origin, &since)) since = time < 0 ? -farthest : farthest;
    return std::clamp(since, -farthest, farthest);
}

inline bool Indexer::is_counted(const timeline::EventClass& event_class) {
    while (event_class.index >= counted_classes_.size()) [[unlikely]] {
        counted_classes_.push_back(!catalog_.classes()[counted_classes_.size()].is_derived());
        index_.machines_of_classes.emplace_back();
    }
    return counted_classes_[event_class.index];
}

void Indexer::count(std::span<const Event> events) {
    ranks_.resize(std::max(ranks_.size(), events.size()));
    std::uint32_t* next_rank = ranks_.data();
    for (const Event& event : events) {
        *next_rank++ = last_rank_ = event.time == last_time_ ? last_rank_ + 1 : 0;
        last_time_ = event.time;
        index_.events += is_counted(*event.event_class);
        if (event.event_class != catalog_.lost_class())
            index_.machines_of_classes[event.event_class->index] = machine_;
        if (event.event_class->role == timeline::Role::bookkeeping) continue;
        if (event.time == no_time) [[unlikely]] {
            ++index_.untimed_events;
            continue;
        }
        if (index_.origin == no_time) [[unlikely]] {
            index_.origin = event.time;
        }
        const Time time = std::max(relative(event.time), Time{0});
        if (time >> index_.density_shift >= std::ssize(index_.density)) [[unlikely]] {
            widen_density(time);
        }
        ++index_.density[time >> index_.density_shift];
        index_.end = std::max(index_.end, time);
    }
}

void Indexer::widen_density(Time time) {
    for (; time >> index_.density_shift >= std::ssize(index_.density); ++index_.density_shift) {
        for (const std::span bins : {std::span(index_.density), std::span(index_.loss_density)}) {
            for (std::size_t bin = 0; bin < bins.size(); ++bin) {
                bins[bin] = 2 * bin < bins.size() ? bins[2 * bin] + bins[2 * bin + 1] : 0;
            }
        }
    }
}

inline std::uint64_t Indexer::rank(const Event& event) const {
    return ranks_[&event - batch_.data()];
}

std::uint32_t Indexer::intern(const std::string& text) {
    const auto [found, is_new] = names_.try_emplace(text, index_.names.size());
    if (is_new) index_.names.push_back({text});
    return found->second;
}

inline std::uint32_t Indexer::intern(const Name& name) {
    if (name.index >= translated_names_.size()) translated_names_.resize(name.index + 1);
    std::uint32_t& translated = translated_names_[name.index];
    if (translated == 0) translated = intern(name.text) + 1;
    return translated - 1;
}

std::uint32_t Indexer::state_name(const analysis::StateInterval& interval) {
    const auto state = static_cast<unsigned>(interval.state);
    const Name* call = interval.system_call;
    const auto [found, is_new] = state_names_.try_emplace(make_label(call ? call->index + 1 : 0, state));
    if (is_new) found->second = intern(std::string(state_words[state]) + (call ? " in " + call->text : ""));
    return found->second;
}

Track& Indexer::add_track(TrackKind kind, std::int32_t thread, std::int32_t cpu) {
    return index_.tracks.emplace_back(Track{.kind = kind, .thread = thread, .cpu = cpu, .machine = machine_});
}

inline Track& Indexer::thread_track(const Thread& thread, TrackKind kind) {
    Track*& track = thread_tracks_[thread.index][static_cast<std::size_t>(kind)];
    if (!track) track = &add_track(kind, thread.index);
    return *track;
}

Track& Indexer::cpu_track(std::int32_t cpu, TrackKind kind) {
    Track*& track = cpu_tracks_[cpu][static_cast<std::size_t>(kind)];
    if (!track) {
        track = &add_track(kind, no_id, cpu);
        if (kind == TrackKind::schedule) index_.schedules[{machine_, cpu}] = track;
    }
    return *track;
}

inline Track& Indexer::event_track(const Thread& thread, const Event& event, TrackKind kind) {
    return thread.tid <= 0 && event.cpu != no_id ? cpu_track(event.cpu, kind) : thread_track(thread, kind);
}

inline void Indexer::add(Track& track, std::size_t lane, Item item) {
    if (lane >= track.lanes.size()) [[unlikely]] {
        track.lanes.resize(lane + 1, Lane(track.kind == TrackKind::counter));
        ++index_.layout_version;
    }
    if (index_.origin == no_time) [[unlikely]] {
        index_.origin = item.begin;
    }
    item.begin = relative(item.begin);
    item.end = std::max(item.begin, relative(item.end));
    index_.begin = std::min(index_.begin, item.begin);
    index_.end = std::max(index_.end, item.end);
    if (track.has_names()) ++index_.names[name_of(item.value)].uses;
    track.lanes[lane].append(item, index_.segments);
}

void Indexer::describe(const Thread& thread) {
    if (thread.index >= index_.threads.size()) {
        index_.threads.resize(thread.index + 1);
        thread_tracks_.resize(thread.index + 1);
    }
    index_.threads[thread.index] = {thread, index_.threads[thread.index].turns};
    ++index_.layout_version;
}

void Indexer::span_begin(const Thread& /*thread*/, Span& span, const Event& event) {
    span.tag = rank(event);
}

void Indexer::span_end(const Thread& thread, const Span& span, const Event* event) {
    if (span.depth >= deepest_call) {
        ++index_.too_deep;
        return;
    }
    const unsigned flags = (event ? 0U : unfinished) | (span.partial ? partial : 0U) |
                           (span.timing == Span::Timing::interpolated ? interpolated : 0U) |
                           (span.timing == Span::Timing::unaligned ? unaligned : 0U);
    const Item item{span.begin, span.end, make_label(intern(*span.name), flags), span.tag,
                    event ? rank(*event) : 0};
    if (span.kind == Span::Kind::async) return add_async(thread, item);
    const TrackKind kind = span.kind == Span::Kind::system_call    ? TrackKind::system
                           : span.kind == Span::Kind::decoded_call ? TrackKind::decoded
                                                                   : TrackKind::spans;
    add(thread_track(thread, kind), span.depth, item);
}

/// These come in the order of their ends. Each takes the first lane that is free, but among thousands, only
/// the lane that was used longest ago is worth asking.
void Indexer::add_async(const Thread& thread, const Item& item) {
    AsyncLanes& async = async_lanes_[thread.pid];
    if (!async.track) async.track = &add_track(TrackKind::async, thread.index);
    const std::vector<Lane>& lanes = async.track->lanes;
    const auto is_free = [&](std::size_t lane) {
        return lane == lanes.size() || lanes[lane].end() <= relative(item.begin);
    };
    std::size_t lane = 0;
    while (lane < tidy_async_lanes && !is_free(lane))
        ++lane;
    if (lane == tidy_async_lanes) {
        lane = lanes.size();
        if (!async.rota.empty() && is_free(async.rota.front())) {
            lane = async.rota.front();
            async.rota.pop_front();
        }
        async.rota.push_back(lane);
    }
    add(*async.track, lane, item);
}

void Indexer::state(const Thread& thread, const analysis::StateInterval& interval) {
    add(thread_track(thread, TrackKind::state), 0,
        {interval.begin, interval.end,
         make_label(state_name(interval), static_cast<unsigned>(interval.state)),
         static_cast<std::uint32_t>(interval.cpu) + 1U, interval.waker ? interval.waker->index + 1 : 0});
    if (interval.state != State::running || interval.cpu == no_id) return;
    ++index_.threads[thread.index].turns;
    add(cpu_track(interval.cpu, TrackKind::schedule), 0,
        {interval.begin, interval.end, make_label(thread.index)});
}

void Indexer::counter(const Thread& thread, const Name& name, double value, const Event& event) {
    Track*& track = counters_[std::uint64_t{static_cast<std::uint32_t>(thread.pid)} << 32 | name.index];
    if (!track) {
        track = &add_track(TrackKind::counter, thread.index);
        track->name = intern(name);
    }
    add(*track, 0, {event.time, event.time, std::bit_cast<std::uint64_t>(value), rank(event)});
}

void Indexer::sample(const Thread& thread, const analysis::Sample& sample, const Event& event) {
    std::uint32_t frame = 0;
    for (std::size_t depth = sample.stack.size(); depth-- > 0;) {
        frame = stacks_.child(frame, intern(*sample.stack[depth]));
    }
    add(event_track(thread, event, TrackKind::samples), 0,
        {event.time, event.time, make_label(index_.frames[frame].name), rank(event), frame});
}

void Indexer::instant(const Thread& thread, const Name& name, const Event& event) {
    std::uint32_t ours = intern(name);
    if (event.event_class->role == timeline::Role::mark && index_.names.size() < most_messages) {
        const timeline::Value message = event.fields().member("message");
        if (message.kind() == timeline::Kind::text)
            ours = intern("mark: " + std::string(message.as_text().substr(0, longest_message)));
    }
    if (ours == gap_name_) {
        ++index_.breaks;
        return add_loss(thread, event, 0);
    }
    add(event_track(thread, event, TrackKind::events), 0,
        {event.time, event.time, make_label(ours), rank(event)});
}

void Indexer::loss(const Thread& thread, const Event& event) {
    const std::uint64_t before = index_.lost.events;
    index_.lost.add(event);
    if (event.time != no_time) add_loss(thread, event, index_.lost.events - before);
}

void Indexer::add_loss(const Thread& thread, const Event& event, std::uint64_t count) {
    ++index_.loss_density[std::max(relative(event.time), Time{0}) >> index_.density_shift];
    add(event_track(thread, event, TrackKind::loss), 0,
        {event.time, event.time, make_label(intern(event.event_class->name)), rank(event), count});
}

}  // namespace braid::store
