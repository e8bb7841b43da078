#include "record/kernel/roll_call.hpp"

#include <utility>

#include "record/kernel/process_facts.hpp"
#include "record/processes.hpp"
#include "recording/system.hpp"

namespace braid::record {
namespace {

std::string title_of(pid_t process, const std::string& name) {
    return "process " + std::to_string(process) + " (" + name + ")";
}

}  // namespace

std::string describe_set_uid(pid_t process, const std::string& name) {
    return title_of(process, name) + " is set-uid or has gained other rights, so its events are not recorded";
}

void RollCall::end_image(pid_t id, Process& process) {
    const Image image = std::exchange(process.image, {});
    if (image.has_tracer) {
        ++process.tracers;
        if (image.has_tried) process.traced_name = image.name;
        process.has_tried |= image.has_tried;
    } else if (image.is_instrumented && !image.inherits_tracer) {
        absent_.push_back("the calls of " + title_of(id, image.name) + " are not recorded, since " +
                          (image.is_static ? "it is static" : "it was started without LD_PRELOAD") +
                          "; link it with braid");
    }
}

void RollCall::judge(pid_t id, Process& process) {
    end_image(id, process);
    if (std::exchange(process.has_tried, false) && process.tracers > process.greetings) {
        absent_.push_back("the events of " + title_of(id, process.traced_name) +
                          " are not recorded: its tracer is of another version, records elsewhere, or could "
                          "not reach the recorder");
    }
    process.tracers = process.greetings = 0;
}

void RollCall::see(const SideRecord& record, const MappedFiles::File* file) {
    const pid_t id = record.process();
    if (record.type() == PERF_RECORD_FORK && whole_system_ && record.thread() == id)
        family_.contains(record.task().parent) ? void(family_.insert(id)) : void(family_.erase(id));
    if (!is_expected(id)) return;
    Process& process = processes_[id];
    if (record.type() == PERF_RECORD_EXIT) {
        if (record.thread() != id) return;
        process.exited = record.time();
        // In the /proc of another PID namespace, the ID is a stranger's.
        static const bool can_ask = is_proc_ours();
        process.is_detached = can_ask && has_main_thread(id);
        if (process.is_detached) process.traced_name = name_of(id);
        exits_.emplace_back(process.exited, id);
        return;
    }
    // The main thread also exits when another calls `exec`.
    if (record.is_exec() || (record.type() == PERF_RECORD_FORK && record.thread() == id)) {
        end_image(id, process);
        process.exited = 0;
        process.is_detached = false;
        process.image = {record.is_exec() ? record.text() : "", record.time()};
        const auto parent = record.is_exec() ? processes_.end() : processes_.find(record.task().parent);
        process.image.inherits_tracer = parent != processes_.end() && (parent->second.image.has_tracer ||
                                                                       parent->second.image.inherits_tracer);
    }
    if (record.type() == PERF_RECORD_COMM && !record.is_exec())
        process.image.has_tried = process.image.has_tracer;
    if (!file) return;
    process.image.has_tried |= file->is_of_other_version;
    if (process.image.name.empty())
        process.image = {
            .name = record.text(), .began = record.time(), .inherits_tracer = process.image.inherits_tracer};
    process.image.has_tracer |= file->has_tracer;
    process.image.is_instrumented |= file->is_instrumented;
    process.image.is_static |= file->is_instrumented && file->is_static;
}

std::vector<std::string> RollCall::take_absent(std::uint64_t time, bool is_over) {
    for (; !exits_.empty() && (is_over || exits_.front().first < time); exits_.pop_front()) {
        const auto [exited, id] = exits_.front();
        const auto found = processes_.find(id);
        if (found == processes_.end() || found->second.exited != exited) continue;
        if (found->second.is_detached) {
            const std::string name = name_of(id);
            absent_.push_back(describe_set_uid(id, name.empty() ? found->second.traced_name : name));
        }
        judge(id, found->second);
        processes_.erase(found);
    }
    if (is_over) {
        // One that is only starting has had no time to greet.
        for (auto& [id, process] : processes_) {
            if (process.image.began + 500 * recording::millisecond < time) judge(id, process);
        }
    }
    return std::exchange(absent_, {});
}

}  // namespace braid::record
