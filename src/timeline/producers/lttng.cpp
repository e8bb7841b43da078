// The kernel's events as LTTng 2 names them, and with a colon, the markers of LTTng 0.x.

#include "timeline/producers/producers.hpp"

namespace braid::timeline::producers {

Binding bind_lttng(const EventClass& event_class) {
    using namespace meaning;
    using Variant = Meaning::Variant;
    static constexpr auto wake_up = [](WakeUp::Stage stage, const Type& in) -> Variant {
        return WakeUp{stage, {in, "tid"}, {in, "comm"}};
    };
    static constexpr auto old_wake_up = [](const Type& in) -> Variant { return WakeUp{.tid = {in, "pid"}}; };
    static constexpr auto any_exit = [](const Type& in) -> Variant {
        return SystemCallExit{{}, {in, "ret"}};
    };
    static constexpr Entry table[] = {
        {"sched_switch", "prev_tid",
         [](const Type& in) -> Variant {
             return Switch{{in, "prev_tid"},
                           {in, "next_tid"},
                           {in, "prev_state"},
                           {in, "prev_comm"},
                           {in, "next_comm"}};
         }},
        {"sched_waking", "tid", [](const Type& in) { return wake_up(WakeUp::Stage::waking, in); }},
        {"sched_wakeup", "tid", [](const Type& in) { return wake_up(WakeUp::Stage::woken, in); }},
        {"sched_wakeup_new", "tid", [](const Type& in) { return wake_up(WakeUp::Stage::whole, in); }},
        {"lttng_statedump_process_state", "tid",
         [](const Type& in) -> Variant { return ThreadDescription{{in, "tid"}, {in, "pid"}, {in, "name"}}; }},
        {"sched_process_fork", "child_tid",
         [](const Type& in) -> Variant {
             return Fork{{in, "child_tid"}, {in, "child_pid"}, {in, "child_comm"}};
         }},
        {"sched_process_exec", "filename",
         [](const Type& in) -> Variant {
             return Exec{.path = {in, "filename"}, .former_tid = {in, "old_tid"}};
         }},
        {"sched_process_exit", "tid", [](const Type& in) -> Variant { return Exiting{{in, "tid"}}; }},
        {"power_cpu_frequency", "state",
         [](const Type& in) -> Variant { return CpuFrequency{{in, "state"}, {in, "cpu_id"}}; }},
        {"irq_handler_entry", "", plain<InterruptEntry>},
        {"irq_handler_exit", "", plain<InterruptExit>},
        {"irq_softirq_entry", "", plain<InterruptEntry>},
        {"irq_softirq_exit", "", plain<InterruptExit>},
        {"softirq_entry", "", plain<InterruptEntry>},
        {"softirq_exit", "", plain<InterruptExit>},
        {"timer_hrtimer_expire_entry", "", plain<InterruptEntry>},
        {"timer_hrtimer_expire_exit", "", plain<InterruptExit>},
        {"exit_syscall", "", any_exit},

        {"kernel:sched_schedule", "prev_pid",
         [](const Type& in) -> Variant {
             return Switch{{in, "prev_pid"}, {in, "next_pid"}, {in, "prev_state"}};
         }},
        {"kernel:sched_try_wakeup", "pid", old_wake_up},
        {"kernel:sched_wakeup_new_task", "pid", old_wake_up},
        {"task_state:process_state", "pid",
         [](const Type& in) -> Variant {
             return ThreadDescription{{in, "pid"}, {in, "tgid"}, {in, "name"}};
         }},
        {"kernel:process_fork", "child_pid",
         [](const Type& in) -> Variant { return Fork{{in, "child_pid"}, {in, "child_tgid"}}; }},
        {"fs:exec", "filename",
         [](const Type& in) -> Variant { return Exec{.path = {in, "filename"}, .longest_name = 255}; }},
        {"kernel:process_exit", "pid", [](const Type& in) -> Variant { return Exiting{{in, "pid"}}; }},
        {"kernel:irq_entry", "", plain<InterruptEntry>},
        {"kernel:irq_exit", "", plain<InterruptExit>},
        {"kernel:softirq_entry", "", plain<InterruptEntry>},
        {"kernel:softirq_exit", "", plain<InterruptExit>},
        {"kernel:syscall_entry", "syscall_id",
         [](const Type& in) -> Variant {
             return SystemCallEntry{{}, {in, "syscall_id"}, "kernel:syscall_exit"};
         }},
        {"kernel:syscall_exit", "", any_exit},
        {"syscall_state:sys_call_table", "id",
         [](const Type& in) -> Variant { return SystemCallName{{in, "id"}, {in, "symbol"}}; }},
    };
    if (Binding listed = look_up(table, event_class)) return listed;
    if (Binding call = bind_named_system_call(event_class, "syscall_entry_", "syscall_exit_")) return call;
    if (Binding call = bind_named_system_call(event_class, "compat_syscall_entry_", "compat_syscall_exit_"))
        return call;
    // Before version 2.6, one event ended every call.
    constexpr std::string_view old_entry = "sys_";
    if (!event_class.name.starts_with(old_entry)) return std::nullopt;
    return SystemCallEntry{std::string_view(event_class.name).substr(old_entry.size()), {}, "exit_syscall"};
}

}  // namespace braid::timeline::producers
