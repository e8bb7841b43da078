#pragma once

#include <set>

#include "analysis/names.hpp"
#include "timeline/catalog.hpp"

namespace braid::analysis {

/// What the events of one class say, in the same terms whichever tracer wrote them.
struct Meaning {
    /// Beside each are the fields that it reads, in order. All but the first may be missing.
    enum class Action : std::uint8_t {
        undecided,
        instant,
        scope_begin,
        scope_end,
        function_begin,  ///< (name, address), both optional
        function_end,
        decoded_begin,  ///< function, timing, partial, instructions
        decoded_end,
        async_begin,  ///< id
        async_end,
        counter,        ///< value
        cpu_frequency,  ///< kHz, CPU
        sample,         ///< address, symbol, file, period, call chain
        call_entry,     ///< (number), unless the class names the call
        call_exit,
        call_table,         ///< number, symbol
        switch_record,      ///< direction, preempted, other thread
        switch_tracepoint,  ///< previous thread, next thread, previous state, their two names
        wake_up,            ///< thread, name, flags
        interrupt_entry,
        interrupt_exit,
        task,       ///< thread, process, name
        new_task,   ///< thread, process, name
        task_exit,  ///< thread
        // These are not among what the thread itself did.
        loss,
        bookkeeping,
        fork_record,
        exec_record,
        exit_record,
    };

    Action action = Action::undecided;
    /// Of a wake-up: it is written by the waker, rather than wherever the kernel finishes the job.
    bool names_waker = false;
    /// The class's.
    const Name* event_name = nullptr;
    /// The span's, the counter's or the system call's.
    const Name* name = nullptr;
    std::array<const timeline::Field*, 5> fields{};

    timeline::Value read(const Event& event, std::size_t field) const {
        return fields[field] ? event[*fields[field]] : timeline::Value();
    }
    std::string_view text(const Event& event, std::size_t field) const {
        const timeline::Value value = read(event, field);
        return value.kind() == timeline::Kind::text ? value.as_text() : std::string_view();
    }
    std::int32_t id(const Event& event, std::size_t field) const {
        const timeline::Value value = read(event, field);
        return value.type().is_integer() ? static_cast<std::int32_t>(value.as_unsigned()) : no_id;
    }
};

class Meanings {
public:
    Meanings(const timeline::Catalog& catalog, Names& names) : catalog_(catalog), names_(names) {}

    /// The reference lasts until the next call.
    const Meaning& of(const timeline::EventClass& event_class) {
        const std::size_t index = event_class.index;
        if (index < meanings_.size() && meanings_[index].action != Meaning::Action::undecided) [[likely]] {
            return meanings_[index];
        }
        return add(event_class);
    }

private:
    const Meaning& add(const timeline::EventClass& event_class);
    void decide(Meaning& meaning, const timeline::EventClass& event_class);
    bool decide_system_call(Meaning& meaning, const timeline::EventClass& event_class);
    bool is_declared(const std::string& name);

    const timeline::Catalog& catalog_;
    Names& names_;
    std::vector<Meaning> meanings_;
    std::set<std::string_view> declared_;
    std::size_t declared_count_ = 0;
};

}  // namespace braid::analysis
