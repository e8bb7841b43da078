// The part of the Tracker for an RTOS's events, which name threads by the addresses of their structures.

#include "process/tracker.hpp"

namespace braid::process {

void Tracker::follow_task(Event& event, const timeline::meaning::TaskEvent& meaning) {
    using enum timeline::meaning::TaskEvent::Action;
    const std::int32_t id = meaning.id_of(event);
    Thread* task = &directory_->by_id(event, no_id, id);
    // The structure of a thread that has ended is often used for the next.
    const bool is_new_life = meaning.action == is_created ? task->has_ended || task->last_cpu != no_id
                                                          : meaning.action == arrives && task->has_ended;
    if (is_new_life && !task->is_stand_in()) {
        task->table->reuse(*task, {event.source, Witness::Kind::event, event.time});
        task = &directory_->by_id(event, no_id, id);
    }
    rename(*task, meaning.name_of(event), event.time);
    event.other_thread = task;

    if (meaning.action == leaves || meaning.action == arrives) {
        event.tid = task->tid;
        assign(event, *task);
        directory_->set_current(event, meaning.action == arrives ? task : nullptr);
    }
    if (task->is_stand_in()) return;
    // A thread that aborts itself runs on until it is switched out.
    task->is_exiting |= meaning.action == is_aborted;
    if (task->is_exiting && (meaning.action == leaves || task != event.thread))
        task->table->end(*task, event.time);
}

}  // namespace braid::process
