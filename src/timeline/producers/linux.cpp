// The kernel's tracepoints, as perf and ftrace name them.

#include "timeline/producers/producers.hpp"

namespace braid::timeline::producers {

Binding bind_linux(const EventClass& event_class) {
    using namespace meaning;
    using Variant = Meaning::Variant;
    static constexpr auto wake_up = [](WakeUp::Stage stage, const Type& in) -> Variant {
        return WakeUp{stage, {in, "pid"}, {in, "comm"}, {in, "common_flags"}};
    };
    static constexpr Entry table[] = {
        {"sched:sched_switch", "prev_pid",
         [](const Type& in) -> Variant {
             return Switch{{in, "prev_pid"},
                           {in, "next_pid"},
                           {in, "prev_state"},
                           {in, "prev_comm"},
                           {in, "next_comm"}};
         }},
        {"sched:sched_waking", "pid", [](const Type& in) { return wake_up(WakeUp::Stage::waking, in); }},
        {"sched:sched_wakeup", "pid", [](const Type& in) { return wake_up(WakeUp::Stage::woken, in); }},
        {"sched:sched_wakeup_new", "pid", [](const Type& in) { return wake_up(WakeUp::Stage::whole, in); }},
        {"sched:sched_process_fork", "child_pid",
         [](const Type& in) -> Variant { return Fork{{in, "child_pid"}, {}, {in, "child_comm"}}; }},
        {"sched:sched_process_exec", "filename",
         [](const Type& in) -> Variant {
             return Exec{.path = {in, "filename"}, .former_tid = {in, "old_pid"}};
         }},
        {"sched:sched_process_exit", "pid", [](const Type& in) -> Variant { return Exiting{{in, "pid"}}; }},
        {"task:task_rename", "pid",
         [](const Type& in) -> Variant { return ThreadDescription{{in, "pid"}, {}, {in, "newcomm"}}; }},
        {"power:cpu_frequency", "state",
         [](const Type& in) -> Variant { return CpuFrequency{{in, "state"}, {in, "cpu_id"}}; }},
        {"raw_syscalls:sys_enter", "id",
         [](const Type& in) -> Variant { return SystemCallEntry{{}, {in, "id"}, "raw_syscalls:sys_exit"}; }},
        {"raw_syscalls:sys_exit", "",
         [](const Type& in) -> Variant { return SystemCallExit{{}, {in, "ret"}}; }},
    };
    if (Binding listed = look_up(table, event_class)) return listed;
    return bind_named_system_call(event_class, "syscalls:sys_enter_", "syscalls:sys_exit_");
}

}  // namespace braid::timeline::producers
