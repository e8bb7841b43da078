#pragma once

#include "analysis/inlined_names.hpp"
#include "analysis/spans.hpp"
#include "query/selection.hpp"

namespace braid::analysis {

/// What a meaning::SystemCallName says.
struct CallName {
    explicit CallName(const Event& event);

    std::uint32_t source = 0;
    std::int32_t number = 0;
    std::string text;
};

/// One streaming pass over a timeline from any tracer, which tells a Sink what the threads did. Its memory
/// grows with the living threads and the names, not with the events.
class Analyser {
public:
    /// The names and the sink must outlive it.
    Analyser(std::span<const process::Source> sources, Names& names, Sink& sink);
    Analyser(const Analyser&) = delete;
    Analyser& operator=(const Analyser&) = delete;

    /// Has states worked out on other cores. Each share of the threads then tells a sink of its own, from
    /// `add_sink`, which may read only the indices of threads and not the waker. `absence_of` no longer
    /// works.
    void work_out_states_aside(Jobs& jobs, const std::function<Sink&()>& add_sink) {
        schedules_.use(jobs, add_sink);
    }

    /// For a sink that must have a system call's name before the event that gives it.
    void name_call(const CallName& name);

    /// Give it every batch of one reading, in order.
    void see(const query::Batch& batch);
    /// The same, as if the filter chose everything.
    void see_all(const query::Batch& batch);
    /// Or give it their parts. A caller that wants only spans may leave out the events that pair with
    /// nothing.
    void see(const Event& event, bool is_chosen);
    void apply(std::span<const timeline::Change> changes, bool are_chosen);
    /// Ends all that is still open: spans at the latest event, and the states of threads at `end()`.
    void finish(Time end_of_range = timeline::end_of_time);
    /// After `finish`: when the recording stopped or the range ended, which may be long after the last event.
    Time end() const { return end_; }

    /// How many scopes, functions and decoded calls of a thread are open.
    std::size_t depth_of(const Thread& thread) const {
        const ThreadState* state = threads_.find(thread);
        return state ? state->spans.nested.size() + state->spans.decoded_depth : 0;
    }

    /// For how long a thread that has just come onto a processor was away, if that is known.
    std::optional<Time> absence_of(const Thread& thread) const {
        const ThreadState* state = threads_.find(thread);
        return state ? state->schedule.last_absence : std::nullopt;
    }

private:
    struct ClassNames {
        const Name* event = nullptr;
        /// Of its span, counter or system call; null if it has none.
        const Name* subject = nullptr;
    };

    /// The fields of a call chain's frames.
    struct FrameFields {
        const timeline::Type* type = nullptr;
        timeline::NumberField address;
        timeline::CodeFields code;
    };

    /// braid's recorder samples its clock while it runs, when it stops, and once more when it has finished
    /// its files. So the last sample but one shows for how long a silent program was watched.
    struct Lifetime {
        Time watched_until = timeline::no_time;
        Time last_sample = timeline::no_time;
        bool has_ended = false;
    };

    const Name& name_of_frame(const Event& frame);
    const ClassNames& names_of(const timeline::EventClass& event_class);
    const ClassNames& add_names(const timeline::EventClass& event_class);
    void see_chosen(std::span<const Event> events);
    void analyse(const Event& event);
    bool interpret(ThreadState& state, const Event& event);
    void see_bundle(ThreadState& state, const Event& event);
    void see_record(ThreadState& state, const Event& event);
    void see_switch(ThreadState& state, const timeline::meaning::Switch& meaning, const Event& event);
    void see_switch_record(ThreadState& state, const timeline::meaning::SwitchRecord& meaning,
                           const Event& event);
    void see_wake_up(ThreadState& state, const timeline::meaning::WakeUp& meaning, const Event& event);
    bool see_task(ThreadState& state, const timeline::meaning::TaskEvent& meaning, const Event& event);
    /// Fills `frames_`.
    void read_stack(const timeline::meaning::Sample& meaning, const Event& event);
    /// Takes `frames_` as the stack in which the thread leaves its processor.
    void see_wait_stack(ThreadState& state, const Event& event);
    void see_sample(const timeline::meaning::Sample& meaning, const Event& event);

    void apply(const timeline::SourceBegan& began);
    void apply(const timeline::Gap& gap);
    void apply(const timeline::ThreadEnded& ended);
    void apply(const timeline::ThreadForgotten& forgotten);
    void apply(const timeline::ProgramReplaced& replaced);
    void apply(const timeline::ProcessEnded& ended);

    Names& names_;
    InlinedNames inlined_{names_};
    Sink& sink_;
    Current current_;
    Time latest_ = timeline::no_time;
    Time end_ = timeline::no_time;
    /// By source.
    std::vector<Lifetime> lifetimes_;
    bool is_unfiltered_ = true;
    ThreadStates threads_;
    Coverage coverage_;
    ScheduleSlices schedules_;
    Spans spans_;
    /// By class index.
    std::vector<ClassNames> class_names_;
    FrameFields frame_fields_;
    std::array<std::pair<const timeline::Value*, const Name*>, 1024> frame_names_{};

    std::vector<const Name*> frames_;
    std::vector<std::uint32_t> frame_indices_;
};

}  // namespace braid::analysis
