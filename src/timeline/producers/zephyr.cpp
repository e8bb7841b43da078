// Zephyr's CTF events, from subsys/tracing/ctf/tsdl/metadata. Their IDs and widths differ between versions,
// and their names do not.

#include "timeline/producers/producers.hpp"

namespace braid::timeline::producers {
namespace {

using Action = meaning::TaskEvent::Action;

template <Action action>
Meaning::Variant bind_task_event(const Type& in) {
    return meaning::TaskEvent{action, {in, "thread_id"}, {in, "name"}};
}

template <typename End>
Meaning::Variant bind_interrupt(const Type& /*fields*/) {
    return End{interrupt_span};
}

}  // namespace

Binding bind_zephyr(const EventClass& event_class) {
    using enum Action;
    static constexpr Entry table[] = {
        {"thread_switched_out", "thread_id", bind_task_event<leaves>},
        {"thread_switched_in", "thread_id", bind_task_event<arrives>},
        {"thread_ready", "thread_id", bind_task_event<is_readied>},
        {"thread_sched_ready", "thread_id", bind_task_event<is_readied>},
        {"thread_pending", "thread_id", bind_task_event<is_blocked>},
        {"thread_sched_pend", "thread_id", bind_task_event<is_blocked>},
        {"thread_suspend", "thread_id", bind_task_event<is_blocked>},
        {"thread_sched_suspend", "thread_id", bind_task_event<is_blocked>},
        {"thread_create", "thread_id", bind_task_event<is_created>},
        {"thread_abort", "thread_id", bind_task_event<is_aborted>},
        {"thread_sched_abort", "thread_id", bind_task_event<is_aborted>},
        {"thread_name_set", "thread_id", bind_task_event<is_named>},
        {"thread_info", "thread_id", bind_task_event<is_named>},
        {"isr_enter", "", bind_interrupt<meaning::ScopeBegin>},
        {"isr_exit", "", bind_interrupt<meaning::ScopeEnd>},
        {"isr_exit_to_scheduler", "", bind_interrupt<meaning::ScopeEnd>},
    };
    return look_up(table, event_class);
}

}  // namespace braid::timeline::producers
