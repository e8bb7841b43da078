#include "analysis/threads.hpp"

#include <utility>

namespace braid::analysis {

ThreadRecord& Threads::add(std::int32_t tid, std::int32_t pid, std::string_view name) {
    ThreadRecord& thread = threads_.emplace_back();
    thread.index = static_cast<std::uint32_t>(threads_.size() - 1);
    thread.machine = machine_;
    thread.tid = tid;
    thread.pid = tid == no_id ? no_id : pid;
    thread.name = tid == 0 ? "idle" : tid == no_id ? "" : name;
    sink_.describe(thread);
    return thread;
}

ThreadRecord& Threads::in_kernel(std::int32_t id, std::int32_t pid, std::string_view name) {
    ThreadRecord* thread = nullptr;
    if (by_kernel_id_.empty() || id <= 0) {
        thread = &find(id, pid, name);
    } else {
        ThreadRecord*& known = by_kernel_id_[id];
        thread = known ? known : known = &add(id, pid, name);
    }
    update(*thread, pid, name);
    return *thread;
}

void Threads::update(ThreadRecord& thread, std::int32_t pid, std::string_view name) {
    const bool new_pid = pid != no_id && pid != thread.pid && thread.tid != no_id;
    const bool new_name = !name.empty() && thread.tid > 0 && name != thread.name;
    if (new_pid) thread.pid = pid;
    if (new_name) thread.name = name;
    if (new_pid || new_name) sink_.describe(thread);
}

void Threads::release(std::int32_t id, bool is_kernel_id) {
    auto& table = is_kernel_id && !by_kernel_id_.empty() ? by_kernel_id_ : by_id_;
    const auto found = table.find(id);
    if (found == table.end() || !found->second || !(found->second->exiting || found->second->may_be_dead))
        return;
    found->second = nullptr;
    recent_[static_cast<std::uint32_t>(id) % recent_.size()] = nullptr;
}

std::vector<ThreadRecord*> Threads::take_active() {
    for (ThreadRecord* thread : active_) {
        thread->is_active = false;
    }
    return std::exchange(active_, {});
}

void Threads::next_machine() {
    ++machine_;
    by_id_.clear();
    by_kernel_id_.clear();
    recent_ = {};
}

}  // namespace braid::analysis
