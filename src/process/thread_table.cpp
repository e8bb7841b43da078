#include "process/thread_table.hpp"

#include <algorithm>

namespace braid::process {
namespace {

bool is_within(Time earlier, Time later, Time limit) {
    Time distance = 0;
    return !__builtin_sub_overflow(later, earlier, &distance) && distance <= limit;
}

/// Whether a fork is that of `thread`, which is known already, rather than of the next thread with its ID.
bool is_own_birth(const Thread& thread, const Witness& fork) {
    // These allow for the error in aligning two sources.
    constexpr Time between_reports = 100'000'000;
    constexpr Time before_its_fork = 1'000'000;
    if (thread.has_ended || thread.is_exiting || thread.is_carried_over) return false;
    if (!fork.is_timed) return true;
    if (const std::optional<Witness>& first = thread.birth_witness) {
        const bool is_repeated = first->source == fork.source && first->kind == fork.kind;
        return !is_repeated && is_within(first->time, fork.time, between_reports);
    }
    const Witness& seen = thread.first_witness;
    return is_within(seen.time, fork.time, seen.source == fork.source ? 0 : before_its_fork);
}

}  // namespace

ThreadTable::ThreadTable(const timeline::PidNamespace& pid_namespace, Lives& lives)
    : namespace_(pid_namespace), lives_(lives), unknown_process_(make_process(no_id)) {}

std::shared_ptr<Process> ThreadTable::make_process(std::int32_t pid) {
    return std::make_shared<Process>(Process{{lives_.process_count++, pid, &namespace_}});
}

const std::shared_ptr<Process>& ThreadTable::process_with(std::int32_t pid) {
    if (pid == no_id) return unknown_process_;
    std::shared_ptr<Process>& process = processes_[pid];
    if (!process) process = make_process(pid);
    return process;
}

const Process* ThreadTable::find_process(std::int32_t pid) const {
    const auto found = processes_.find(pid);
    return found == processes_.end() ? nullptr : found->second.get();
}

Process& ThreadTable::meet_process(std::int32_t pid) {
    return *process_with(pid);
}

void ThreadTable::join(Thread& thread, const std::shared_ptr<Process>& process) {
    thread.process = process;
    ++thread.revision;
    if (process == unknown_process_) return;
    thread.place_in_process = process->threads.size();
    process->threads.push_back(&thread);
    process->running_count += !thread.has_ended;
    if (thread.tid == process->pid && thread.name) process->name = thread.name;
}

Thread& ThreadTable::add(const std::shared_ptr<Process>& process, std::int32_t tid, const Witness& witness) {
    if (lives_.free_slots.empty()) {
        lives_.free_slots.push_back(static_cast<std::uint32_t>(lives_.threads.size()));
        lives_.threads.emplace_back();
    }
    const std::uint32_t slot = lives_.free_slots.back();
    lives_.free_slots.pop_back();
    Thread& thread = *(lives_.threads[slot] = std::make_shared<Thread>());
    thread.index = lives_.thread_count++;
    thread.slot = slot;
    thread.tid = tid;
    thread.table = this;
    thread.first_witness = witness;
    join(thread, process);
    return thread;
}

Thread& ThreadTable::add_stand_in(std::int32_t tid, std::int32_t cpu) {
    Thread& thread = add(unknown_process_, tid, {});
    thread.cpu = cpu;
    return thread;
}

Thread* ThreadTable::find(std::int32_t tid) const {
    const auto found = threads_.find(tid);
    return found == threads_.end() ? nullptr : found->second;
}

Thread& ThreadTable::begin(std::int32_t pid, std::int32_t tid, const Witness& witness) {
    Thread& thread = add(process_with(pid), tid, witness);
    threads_[tid] = &thread;
    return thread;
}

Thread& ThreadTable::meet(std::int32_t pid, std::int32_t tid, const Witness& witness) {
    Thread* known = find(tid);
    if (!known) return begin(pid, tid, witness);
    if (pid == no_id || pid == known->pid()) return *known;
    if (known->pid() == no_id) {
        join(*known, process_with(pid));
        return *known;
    }
    // The ID is in use again, or two namespaces were taken for one. Either way, these are two threads.
    set_aside_[{known->pid(), tid}] = known;
    const auto earlier = set_aside_.extract({pid, tid});
    return earlier ? *(threads_[tid] = earlier.mapped()) : begin(pid, tid, witness);
}

void ThreadTable::supersede(Thread& thread, Time time) {
    end(thread, time, false);
    forget(thread, time);
}

void ThreadTable::end_process(std::int32_t pid, Time time) {
    const auto found = processes_.find(pid);
    if (found == processes_.end()) return;
    for (Thread* thread : std::vector(found->second->threads)) {
        supersede(*thread, time);
    }
    processes_.erase(pid);
}

Thread& ThreadTable::fork(const Thread* parent, std::int32_t pid, std::int32_t tid, const Witness& witness) {
    // In a damaged trace, the fork may end its own parent.
    const std::string* name = parent ? parent->name : nullptr;
    const AddressSpace* inherited = parent ? parent->owner().find_space(witness.source) : nullptr;
    const bool is_new_process = inherited && parent->pid() != pid && witness.kind == Witness::Kind::record;
    const std::optional<AddressSpace> space = is_new_process ? std::optional(*inherited) : std::nullopt;

    Thread* known = find(tid);
    const bool is_known = known && (pid == no_id || known->pid() == no_id || known->pid() == pid) &&
                          is_own_birth(*known, witness);
    if (!is_known) {
        if (known) supersede(*known, witness.time);
        if (pid == tid) end_process(pid, witness.time);
    }
    Thread& child = is_known ? meet(pid, tid, witness) : begin(pid, tid, witness);
    if (!is_known) child.birth = witness.time;
    if (!child.birth_witness) child.birth_witness = witness;
    if (!child.name) rename(child, name);
    if (space && !child.owner().find_space(witness.source)) {
        replace_space(child.owner(), witness.source,
                      {.mappings = space->mappings,
                       .program = lives_.program_count++,
                       .load_count = space->load_count});
    }
    return child;
}

Thread& ThreadTable::reuse(Thread& ended, const Witness& witness) {
    const std::int32_t pid = ended.pid();
    const std::int32_t tid = ended.tid;
    const bool is_process_over = ended.owner().running_count == 0 || (ended.is_carried_over && pid == tid);
    supersede(ended, witness.time);
    if (is_process_over) end_process(pid, witness.time);
    // Whose the ID is now, only its own events can say.
    return begin(no_id, tid, witness);
}

Thread& ThreadTable::exec(Thread& leader, Thread* former, const Witness& witness) {
    Thread* thread = &leader;
    const std::shared_ptr<Process> process = std::static_pointer_cast<Process>(leader.process);
    if (former == &leader) former = nullptr;
    // The kernel ends every other thread first, and then gives the caller the ID of the main one.
    if (former || leader.has_ended || leader.is_exiting) {
        end(leader, witness.time, false);
        if (!former && process->running_count == 1)
            former = *std::ranges::find(process->threads, false, &Thread::has_ended);
        thread = &add(process, leader.tid, witness);
        thread->birth = witness.time;
        rename(*thread, former ? former->name : leader.name);
        forget(leader, witness.time);
        threads_[thread->tid] = thread;
    }
    lives_.changes.emplace_back(timeline::ProgramReplaced{thread, former ? former : thread, witness.time});
    if (former) end(*former, witness.time);
    for (Thread* other : std::vector(process->threads)) {
        if (other != thread) end(*other, witness.time, false);
    }
    if (witness.kind == Witness::Kind::record && process != unknown_process_) {
        replace_space(*process, witness.source,
                      {.mappings = Mappings(lives_.mapping_budget),
                       .program = lives_.program_count++,
                       .since = witness.time});
    }
    return *thread;
}

void ThreadTable::end(Thread& thread, Time time, bool is_time_known) {
    if (std::exchange(thread.has_ended, true)) return;
    thread.exit = time;
    lives_.changes.emplace_back(timeline::ThreadEnded{&thread, time, is_time_known});
    Process& process = thread.owner();
    if (process.pid != no_id && --process.running_count == 0) {
        process.career.end = time;
        lives_.changes.emplace_back(timeline::ProcessEnded{&process, time});
    }
    if (!lives_.keeps_history) lives_.ended.emplace_back(lives_.threads[thread.slot]);
}

void ThreadTable::forget(Thread& thread, Time time) {
    if (lives_.keeps_history || lives_.threads[thread.slot].get() != &thread) return;
    end(thread, time, false);
    if (find(thread.tid) == &thread) threads_.erase(thread.tid);
    if (const auto aside = set_aside_.find({thread.pid(), thread.tid});
        aside != set_aside_.end() && aside->second == &thread)
        set_aside_.erase(aside);

    if (Process& process = thread.owner(); process.pid != no_id) {
        Thread*& place = process.threads[thread.place_in_process];
        place = process.threads.back();
        place->place_in_process = thread.place_in_process;
        process.threads.pop_back();
        if (process.threads.empty()) {
            process.spaces.clear();
            const auto listed = processes_.find(process.pid);
            if (listed != processes_.end() && listed->second.get() == &process) processes_.erase(listed);
        }
    }
    lives_.changes.emplace_back(timeline::ThreadForgotten{&thread});
    lives_.forgotten.push_back(std::move(lives_.threads[thread.slot]));
}

void ThreadTable::rename(Thread& thread, const std::string* name) {
    if (name == thread.name) return;
    thread.name = name;
    ++thread.revision;
    if (!thread.is_stand_in() && thread.tid == thread.pid()) thread.process->name = name;
}

AddressSpace& ThreadTable::replace_space(Process& process, std::uint32_t source, AddressSpace space) {
    auto entry = std::ranges::find(process.spaces, source, &decltype(process.spaces)::value_type::first);
    if (entry == process.spaces.end()) entry = process.spaces.insert(entry, {source, nullptr});
    const std::shared_ptr<AddressSpace> earlier =
        std::exchange(entry->second, std::make_shared<AddressSpace>(std::move(space)));
    AddressSpace& later = *entry->second;
    if (!lives_.keeps_history) return later;
    later.index = static_cast<std::uint32_t>(lives_.spaces.size());
    later.earlier = earlier.get();
    if (earlier) earlier->later = &later;
    lives_.spaces.push_back(entry->second);
    return later;
}

AddressSpace& ThreadTable::space_of(Process& process, std::uint32_t source) {
    for (const auto& [owner, space] : process.spaces) {
        if (owner == source) return *space;
    }
    return replace_space(process, source,
                         {.mappings = Mappings(lives_.mapping_budget), .program = lives_.program_count++});
}

const AddressSpace& ThreadTable::map(Process& process, const Mapping& mapping, const Witness& witness) {
    AddressSpace* space = &space_of(process, witness.source);
    if (lives_.keeps_history && space->mappings.conflicts(mapping)) {
        space = &replace_space(process, witness.source,
                               {.mappings = space->mappings,
                                .program = space->program,
                                .since = witness.time,
                                .load_count = space->load_count});
    }
    space->mappings.map(mapping);
    ++space->load_count;
    return *space;
}

}  // namespace braid::process
