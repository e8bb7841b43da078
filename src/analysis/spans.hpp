#pragma once

#include <map>

#include "analysis/meaning.hpp"
#include "analysis/threads.hpp"

namespace braid::analysis {

/// Any two times in this range can be subtracted. Only a damaged trace has others.
inline constexpr Time furthest_time = (Time{1} << 62) - 1;

/// Pairs the beginnings and ends of every kind of Span. A function that returns false has found no use for
/// its event.
class Spans {
public:
    /// `now` is the time of the event that is being analysed.
    Spans(Names& names, Threads& threads, Sink& sink, const Time& now)
        : names_(names), threads_(threads), sink_(sink), now_(now) {}

    /// For scopes and functions. An end without a name ends the innermost of its kind.
    bool push(ThreadRecord& thread, const Name* name, Span::Kind kind, const Event& event);
    bool pop(ThreadRecord& thread, const Name* name, Span::Kind kind, const Event& event);
    void see_decoded_call(ThreadRecord& thread, const Meaning& meaning, const Event& event);
    bool see_async(ThreadRecord& thread, const Meaning& meaning, const Event& event);
    bool enter_call(ThreadRecord& thread, const Meaning& meaning, const Event& event);
    bool leave_call(ThreadRecord& thread, const Meaning& meaning, const Event& event);
    void name_call(std::int32_t number, const Name& named);

    /// These end spans as unfinished: the scopes and functions from `depth` on, the system call, or both.
    void unwind(ThreadRecord& thread, std::size_t depth);
    void give_up_call(ThreadRecord& thread);
    void give_up_spans(ThreadRecord& thread);

    /// At the end of a trace: for each active thread, and then once.
    void finish(ThreadRecord& thread);
    void finish_machine();

private:
    struct OpenAsync {
        const ThreadRecord* thread;
        Span span;
    };

    void open(ThreadRecord& thread, Span& span, const Event& event);
    void close(const ThreadRecord& thread, Span& span, const Event* event);
    void close_innermost(const ThreadRecord& thread, std::vector<Span>& stack, const Event* event);

    Names& names_;
    Threads& threads_;
    Sink& sink_;
    const Time& now_;
    /// By process, name and ID.
    std::map<std::tuple<std::int32_t, std::uint32_t, std::uint64_t>, OpenAsync> async_;
    std::unordered_map<std::int32_t, const Name*> call_names_;
};

}  // namespace braid::analysis
