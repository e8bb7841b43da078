#include "output/export/tracks.hpp"

#include <deque>

#include "analysis/analyser.hpp"
#include "base/error.hpp"

namespace braid::output {
namespace {

using analysis::Name;
using analysis::Span;
using analysis::State;
using analysis::Thread;
using timeline::Event;
using timeline::no_id;
using timeline::Value;

/// Above Linux's highest ID, 2^22.
constexpr std::int32_t ids_per_machine = 10'000'000;
constexpr std::size_t most_machines = 200;

class ThreadList final : public analysis::Sink {
public:
    void describe(const Thread& thread) override {
        if (thread.index >= threads.size()) threads.resize(thread.index + 1);
        threads[thread.index] = thread;
    }

    std::vector<Thread> threads;
};

class TrackSink final : public analysis::Sink {
public:
    TrackSink(TrackWriter& writer, std::vector<query::Selection::Part>& parts, std::vector<Thread> threads)
        : writer_(writer), parts_(parts), threads_(std::move(threads)), lanes_(threads_.size()) {
        for (const Thread& thread : threads_) {
            if (thread.pid == no_id || thread.pid == thread.tid) {
                process_names_[{thread.machine, thread.tid}] = thread.name;
            }
        }
    }

    /// Of the event being analysed. What the end of the trace closes is chosen if its track is in use.
    enum class Choice : std::uint8_t { no, yes, if_in_use } choice = Choice::no;

    /// The tag is the span's track, or 0 if it was not chosen.
    void span_begin(const Thread& thread, Span& span, const Event& event) override {
        if (choice != Choice::yes) return;
        const Track& track = span.kind == Span::Kind::async          ? take_async_lane(thread, *span.name)
                             : span.kind == Span::Kind::system_call  ? lane(thread, system_calls)
                             : span.kind == Span::Kind::decoded_call ? lane(thread, calls)
                                                                     : lane(thread, own);
        span.tag = track.id;
        writer_.write(track, {TrackEvent::Kind::begin, span.begin, span.name->text, span.name, &event});
    }

    void span_end(const Thread& /*thread*/, const Span& span, const Event* event) override {
        if (span.tag == 0) return;
        const Track& track = tracks_[span.tag - 1];
        TrackEvent end{TrackEvent::Kind::end, span.end, span.name->text};
        TrackEvent::Detail detail{"instructions", Value::integer(span.instructions)};
        if (span.unfinished) detail = {"unfinished", Value::integer(1, &timeline::types::boolean)};
        if (span.unfinished || span.kind == Span::Kind::decoded_call) end.details = {&detail, 1};
        // The ends of functions only repeat their beginnings.
        if (span.kind != Span::Kind::decoded_call && span.kind != Span::Kind::function) end.event = event;
        writer_.write(track, end);
        if (span.kind == Span::Kind::async) free_lanes_[{track.parent, span.name}].push_back(&track);
    }

    void state(const Thread& thread, const analysis::StateInterval& interval) override {
        if (choice == Choice::no || (choice == Choice::if_in_use && !lanes_.at(thread.index)[states])) return;
        constexpr std::string_view names[] = {"running", "runnable", "blocked", "off CPU"};
        std::array<TrackEvent::Detail, 2> details;
        std::size_t count = 0;
        const std::string waker = interval.waker ? title(*interval.waker) : "";
        if (interval.cpu != no_id) details[count++] = {"cpu", Value::signed_integer(interval.cpu)};
        if (interval.system_call) details[count++] = {"system_call", Value::text(interval.system_call->text)};
        if (interval.waker) details[count++] = {"woken_by", Value::text(waker)};
        const auto slice = [&](const Track& track, std::string_view name, std::size_t detail_count) {
            writer_.write(track, {.kind = TrackEvent::Kind::begin,
                                  .time = interval.begin,
                                  .name = name,
                                  .details = {details.data(), detail_count}});
            writer_.write(track, {TrackEvent::Kind::end, interval.end, name});
        };
        slice(lane(thread, states), names[static_cast<std::size_t>(interval.state)], count);
        if (interval.state == State::running && interval.cpu != no_id) {
            slice(child(machine(thread), Track::Kind::lane, "CPU " + std::to_string(interval.cpu)),
                  title(thread), 0);
        }
    }

    void counter(const Thread& thread, const Name& name, double value, const Event& event) override {
        if (choice != Choice::yes) return;
        writer_.write(
            child(process(thread), Track::Kind::counter, name.text),
            {.kind = TrackEvent::Kind::counter, .time = event.time, .name = name.text, .value = value});
    }

    void sample(const Thread& thread, const analysis::Sample& sample, const Event& event) override {
        if (choice != Choice::yes) return;
        const Name* function = sample.stack.front();
        const TrackEvent::Detail detail{"sampled_event", Value::text(event.event_class->name)};
        writer_.write(
            lane(thread, samples),
            {TrackEvent::Kind::instant, event.time, function->text, function, &event, {&detail, 1}});
    }

    void instant(const Thread& thread, const Name& name, const Event& event) override {
        if (choice != Choice::yes) return;
        TrackEvent shown{TrackEvent::Kind::instant, event.time, name.text, &name, &event};
        if (event.event_class->role == timeline::Role::mark &&
            event.fields()[0].kind() == timeline::Kind::text) {
            shown.name = event.fields()[0].as_text();
            shown.known_name = nullptr;
        }
        writer_.write(place_of(thread, event), shown);
    }

    void loss(const Thread& thread, const Event& event) override {
        if (event.time == timeline::no_time) return;
        writer_.write(place_of(thread, event),
                      {TrackEvent::Kind::instant, event.time, event.event_class->name, nullptr, &event});
    }

private:
    enum Lane : std::uint8_t { own, states, system_calls, calls, samples, lane_count };

    const Track& add(Track track) {
        track.id = static_cast<std::uint32_t>(tracks_.size() + 1);
        if (track.parent) track.pid = track.parent->pid;
        writer_.declare(tracks_.emplace_back(std::move(track)));
        return tracks_.back();
    }

    std::string title(const Thread& thread) const {
        const Thread& named = threads_.at(thread.index);
        if (named.tid <= 0) return named.tid == 0 ? "idle" : "unknown thread";
        return (named.name.empty() ? "thread" : named.name) + " " + std::to_string(named.tid);
    }

    std::string with_host(const std::string& name, const Thread& thread) const {
        return parts_.size() == 1 ? name : name + " (" + parts_[thread.machine].host + ")";
    }

    static std::int32_t unique_id(std::int32_t id, const Thread& thread) {
        return static_cast<std::int32_t>(static_cast<std::uint32_t>(id) + thread.machine * ids_per_machine);
    }

    const Track& machine(const Thread& thread) {
        const Track*& track = processes_[{thread.machine, no_id}];
        return *(track =
                     track ? track : &add({.kind = Track::Kind::machine, .name = with_host("CPUs", thread)}));
    }

    /// A thread whose process is unknown is shown as one of its own.
    const Track& process(const Thread& thread) {
        if (thread.tid <= 0) return machine(thread);
        const std::int32_t pid = threads_.at(thread.index).pid > 0 ? threads_[thread.index].pid : thread.tid;
        const Track*& track = processes_[{thread.machine, pid}];
        if (track) return *track;
        return *(track = &add({.kind = Track::Kind::process,
                               .name = with_host(process_names_[{thread.machine, pid}], thread),
                               .pid = unique_id(pid, thread)}));
    }

    const Track& child(const Track& parent, Track::Kind kind, const std::string& name) {
        auto& named = children_[{&parent, kind}];
        const auto found = named.find(name);
        if (found != named.end()) return *found->second;
        return *(named[name] = &add({.kind = kind, .parent = &parent, .name = name}));
    }

    const Track& lane(const Thread& thread, Lane which) {
        constexpr const char* suffixes[] = {"", " state", " system calls", " calls", " samples"};
        const Track*& track = lanes_.at(thread.index)[which];
        if (track) return *track;
        if (which == own && thread.tid > 0) {
            return *(track = &add({.kind = Track::Kind::thread,
                                   .parent = &process(thread),
                                   .name = threads_[thread.index].name,
                                   .tid = unique_id(thread.tid, thread)}));
        }
        const Track& parent = thread.tid > 0 ? lane(thread, own) : machine(thread);
        return *(track = &add({.parent = &parent, .name = title(thread) + suffixes[which]}));
    }

    const Track& place_of(const Thread& thread, const Event& event) {
        if (thread.tid > 0 || event.cpu == no_id) return lane(thread, own);
        return child(machine(thread), Track::Kind::lane, "CPU " + std::to_string(event.cpu) + " events");
    }

    const Track& take_async_lane(const Thread& thread, const Name& name) {
        const Track& parent = process(thread);
        std::vector<const Track*>& free = free_lanes_[{&parent, &name}];
        if (free.empty()) return add({.kind = Track::Kind::async, .parent = &parent, .name = name.text});
        const Track& track = *free.back();
        free.pop_back();
        return track;
    }

    using ProcessKey = std::pair<std::uint32_t, std::int32_t>;

    TrackWriter& writer_;
    std::vector<query::Selection::Part>& parts_;
    /// As they are at the end of the trace.
    std::vector<Thread> threads_;
    std::vector<std::array<const Track*, lane_count>> lanes_;
    std::deque<Track> tracks_;
    std::map<ProcessKey, std::string> process_names_;
    std::map<ProcessKey, const Track*> processes_;
    std::map<std::pair<const Track*, Track::Kind>, std::map<std::string, const Track*>> children_;
    std::map<std::pair<const Track*, const Name*>, std::vector<const Track*>> free_lanes_;
};

}  // namespace

void write_tracks(query::Selection& selection, TrackWriter& writer) {
    if (selection.parts().size() > most_machines) {
        throw Error("this format takes up to " + std::to_string(most_machines) + " machines; use parquet");
    }
    const timeline::Catalog& catalog = selection.context().catalog;
    ThreadList list;
    analysis::Analyser survey(catalog, list);
    for (query::Selection::Part& part : selection.parts()) {
        selection.read(part, [&](std::span<const Event> batch, auto) {
            survey.see(batch);
            return true;
        });
        survey.finish();
        if (part.count != 0 && selection.start() == timeline::no_time) {
            throw Error("no event has a time, so there is no timeline to show; ctf and parquet need none");
        }
    }

    TrackSink sink(writer, selection.parts(), std::move(list.threads));
    analysis::Analyser analyser(catalog, sink);
    for (query::Selection::Part& part : selection.parts()) {
        selection.read(part, [&](std::span<const Event> batch, std::span<const Event* const> selected) {
            query::for_each_event(batch, selected, [&](const Event& event, bool is_selected) {
                sink.choice = is_selected ? TrackSink::Choice::yes : TrackSink::Choice::no;
                analyser.see(event);
            });
            return true;
        });
        sink.choice = TrackSink::Choice::if_in_use;
        analyser.finish();
    }
}

}  // namespace braid::output
