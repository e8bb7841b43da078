#include "analysis/meaning.hpp"

#include "timeline/filter.hpp"

namespace braid::analysis {
namespace {

using Action = Meaning::Action;
using FieldNames = std::array<std::string_view, 5>;

struct KnownEvent {
    std::string_view name;
    Action action;
    FieldNames fields;
};

/// With a colon, perf's and ftrace's names, or those of LTTng 0.x. Without, LTTng 2's.
constexpr KnownEvent known_events[] = {
    {"sched:sched_switch",
     Action::switch_tracepoint,
     {"prev_pid", "next_pid", "prev_state", "prev_comm", "next_comm"}},
    {"sched_switch",
     Action::switch_tracepoint,
     {"prev_tid", "next_tid", "prev_state", "prev_comm", "next_comm"}},
    {"kernel:sched_schedule", Action::switch_tracepoint, {"prev_pid", "next_pid", "prev_state"}},
    {"sched:sched_waking", Action::wake_up, {"pid", "comm", "common_flags"}},
    {"sched:sched_wakeup", Action::wake_up, {"pid", "comm", "common_flags"}},
    {"sched:sched_wakeup_new", Action::wake_up, {"pid", "comm", "common_flags"}},
    {"sched_waking", Action::wake_up, {"tid", "comm"}},
    {"sched_wakeup", Action::wake_up, {"tid", "comm"}},
    {"sched_wakeup_new", Action::wake_up, {"tid", "comm"}},
    {"kernel:sched_try_wakeup", Action::wake_up, {"pid"}},
    {"kernel:sched_wakeup_new_task", Action::wake_up, {"pid"}},
    {"lttng_statedump_process_state", Action::task, {"tid", "pid", "name"}},
    {"task_state:process_state", Action::task, {"pid", "tgid", "name"}},
    {"sched:sched_process_fork", Action::new_task, {"child_pid", "", "child_comm"}},
    {"sched_process_fork", Action::new_task, {"child_tid", "child_pid", "child_comm"}},
    {"kernel:process_fork", Action::new_task, {"child_pid", "child_tgid"}},
    {"sched:sched_process_exit", Action::task_exit, {"pid"}},
    {"sched_process_exit", Action::task_exit, {"tid"}},
    {"kernel:process_exit", Action::task_exit, {"pid"}},
    {"irq_handler_entry", Action::interrupt_entry},
    {"irq_handler_exit", Action::interrupt_exit},
    {"irq_softirq_entry", Action::interrupt_entry},
    {"irq_softirq_exit", Action::interrupt_exit},
    {"softirq_entry", Action::interrupt_entry},
    {"softirq_exit", Action::interrupt_exit},
    {"timer_hrtimer_expire_entry", Action::interrupt_entry},
    {"timer_hrtimer_expire_exit", Action::interrupt_exit},
    {"kernel:irq_entry", Action::interrupt_entry},
    {"kernel:irq_exit", Action::interrupt_exit},
    {"kernel:softirq_entry", Action::interrupt_entry},
    {"kernel:softirq_exit", Action::interrupt_exit},
    {"power:cpu_frequency", Action::cpu_frequency, {"state", "cpu_id"}},
    {"power_cpu_frequency", Action::cpu_frequency, {"state", "cpu_id"}},
    {"syscall_state:sys_call_table", Action::call_table, {"id", "symbol"}},
    {"braid:fork", Action::fork_record},
    {"braid:exec", Action::exec_record},
    {"braid:exit", Action::exit_record},
};

/// Without a field for the call's number, these are followed by its name.
struct CallEvents {
    std::string_view entry;
    std::string_view exit;
    std::string_view number;
};

constexpr CallEvents call_events[] = {
    {"raw_syscalls:sys_enter", "raw_syscalls:sys_exit", "id"},
    {"kernel:syscall_entry", "kernel:syscall_exit", "syscall_id"},
    {"syscalls:sys_enter_", "syscalls:sys_exit_"},
    {"syscall_entry_", "syscall_exit_"},
    {"compat_syscall_entry_", "compat_syscall_exit_"},
};

/// Before version 2.6, LTTng ended every `sys_NAME` with this.
constexpr std::string_view common_exit = "exit_syscall";

/// Returns whether the class has the first field, or none is asked for.
bool bind_fields(Meaning& meaning, const timeline::EventClass& event_class, const FieldNames& names) {
    for (std::size_t index = 0; index < names.size(); ++index) {
        const auto found = names[index].empty() ? std::nullopt : event_class.type->find(names[index]);
        meaning.fields[index] = found ? &event_class.fields()[*found] : nullptr;
    }
    return names[0].empty() || meaning.fields[0];
}

}  // namespace

bool Meanings::is_declared(const std::string& name) {
    for (; declared_count_ < catalog_.classes().size(); ++declared_count_) {
        declared_.insert(catalog_.classes()[declared_count_].name);
    }
    return declared_.contains(name);
}

/// An entry whose exit was not recorded stays an instant, or the call would seem to last until the next.
bool Meanings::decide_system_call(Meaning& meaning, const timeline::EventClass& event_class) {
    const std::string_view name = event_class.name;
    for (const CallEvents& events : call_events) {
        const bool is_entry = name.starts_with(events.entry);
        if (!is_entry && !name.starts_with(events.exit)) continue;
        const std::string_view call = name.substr((is_entry ? events.entry : events.exit).size());
        if (call.empty() == events.number.empty()) continue;
        if (is_entry && !is_declared(std::string(events.exit).append(call))) return false;
        meaning.action = is_entry ? Action::call_entry : Action::call_exit;
        meaning.name = call.empty() ? nullptr : &names_.of(call);
        return bind_fields(meaning, event_class, {is_entry ? events.number : ""});
    }
    if (name == common_exit) {
        meaning.action = Action::call_exit;
        return true;
    }
    if (!name.starts_with("sys_") || !is_declared(std::string(common_exit))) return false;
    meaning.action = Action::call_entry;
    meaning.name = &names_.of(name.substr(4));
    return true;
}

void Meanings::decide(Meaning& meaning, const timeline::EventClass& event_class) {
    using timeline::Role;
    const auto choose = [&](Action action, const FieldNames& fields) {
        meaning.action = bind_fields(meaning, event_class, fields) ? action : Action::instant;
    };
    const std::string_view title = timeline::name_without_end(event_class);
    const Role role = event_class.role;
    if (role > Role::lost) meaning.name = &names_.of(title.substr(title.find(':') + 1));
    switch (role) {
        case Role::lost:
            return choose(Action::loss, {});
        case Role::span_begin:
        case Role::span_end:
            return choose(role == Role::span_begin ? Action::scope_begin : Action::scope_end, {});
        case Role::function_begin:
        case Role::function_end:
            if (event_class.name.starts_with("braid:call:")) {
                return choose(role == Role::function_begin ? Action::decoded_begin : Action::decoded_end,
                              {"function", "timing", "partial", "instructions"});
            }
            meaning.action = role == Role::function_begin ? Action::function_begin : Action::function_end;
            bind_fields(meaning, event_class,
                        {"function", event_class.type->find("addr") ? "addr" : "address"});
            return;
        case Role::async_begin:
        case Role::async_end:
            return choose(role == Role::async_begin ? Action::async_begin : Action::async_end, {"id"});
        case Role::cpu_switch:
            return choose(Action::switch_record, {"direction", "preempted", "other_tid"});
        case Role::counter:
            return choose(Action::counter, {"value"});
        default:
            break;
    }
    if (event_class.sampled) return choose(Action::sample, {"ip", "symbol", "dso", "period", "callchain"});
    for (const KnownEvent& known : known_events) {
        if (known.name != event_class.name) continue;
        meaning.names_waker = !known.name.ends_with("sched_wakeup");
        return choose(known.action, known.fields);
    }
    if (role == Role::bookkeeping) return choose(Action::bookkeeping, {});
    if (!decide_system_call(meaning, event_class)) meaning.action = Action::instant;
}

const Meaning& Meanings::add(const timeline::EventClass& event_class) {
    if (event_class.index >= meanings_.size()) meanings_.resize(event_class.index + 1);
    Meaning& meaning = meanings_[event_class.index];
    meaning.event_name = &names_.of(event_class.name);
    decide(meaning, event_class);
    return meaning;
}

}  // namespace braid::analysis
