#include "process/directory.hpp"

#include <algorithm>

namespace braid::process {
namespace {

using timeline::Event;

constexpr std::size_t most_cpus = 1 << 16;

Witness witness_of(const Event& event) {
    return {event.source, Witness::Kind::event, event.time};
}

}  // namespace

Directory::Directory(std::span<const Source> sources, Machines& machines, const EarlierNames& earlier_names,
                     Time from, symbols::Warner warn)
    : sources_(sources),
      machines_(machines),
      earlier_names_(earlier_names),
      from_(from),
      cpus_(machines.size()),
      idle_threads_(machines.size()) {
    lives_.mapping_budget->warn = std::move(warn);
    states_.reserve(sources.size());
    for (const Source& source : sources) {
        const timeline::PidNamespace& described = machines.of_source(states_.size());
        states_.push_back({&open(described), &cpus_[described.machine->index]});
        states_.back().pid_namespace->is_nested |=
            source.pid_namespace.value_or(initial_pid_namespace) != initial_pid_namespace;
    }
}

Directory::Namespace& Directory::open(const timeline::PidNamespace& described) {
    if (described.index >= namespaces_.size()) namespaces_.resize(described.index + 1);
    std::unique_ptr<Namespace>& opened = namespaces_[described.index];
    if (!opened) opened = std::make_unique<Namespace>(described, lives_);
    return *opened;
}

Directory::Namespace& Directory::named_namespace(const Event& event) {
    const timeline::Field* field = event.event_class->pid_namespace;
    const std::uint64_t inode = field ? event[*field].as_unsigned() : event.pid_namespace;
    const Source& source = sources_[event.source];
    // LTTng writes 0 where it cannot tell.
    if (inode == 0 || inode == source.pid_namespace.value_or(initial_pid_namespace))
        return *states_[event.source].pid_namespace;
    return open(machines_.find(*machines_.of_source(event.source).machine, source.hostname, inode));
}

void Directory::introduce(Thread& thread, std::uint32_t source) {
    std::erase(thread.sources, source);
    thread.sources.push_back(source);
    if (thread.name) return;
    const auto& saved_names = sources_[source].saved_names;
    if (const auto saved = saved_names.find(thread.tid); saved != saved_names.end())
        return ThreadTable::rename(thread, saved->second);
    // The event that names a thread often lies far before the place that is read.
    const auto earlier = earlier_names_.find({thread.pid_namespace().index, thread.tid});
    if (earlier == earlier_names_.end() || thread.birth_witness || from_ == timeline::no_time ||
        earlier->second.second > from_) {
        return;
    }
    ThreadTable::rename(thread, earlier->second.first);
    thread.named_at = earlier->second.second;
}

void Directory::save_names(EarlierNames& names) const {
    for (const std::shared_ptr<Thread>& thread : lives_.threads) {
        if (thread && thread->name && !thread->is_stand_in() && !thread->has_ended)
            names[{thread->pid_namespace().index, thread->tid}] = {thread->name, thread->named_at};
    }
}

Thread& Directory::stand_in(const Event& event, std::int32_t tid) {
    const bool has_cpu = static_cast<std::size_t>(event.cpu) < most_cpus;
    std::vector<Thread*>& by_cpu = tid == 0 ? idle_threads_[machines_.of_source(event.source).machine->index]
                                            : states_[event.source].unknown_threads;
    const std::size_t place = has_cpu ? event.cpu + 1 : 0;
    if (place >= by_cpu.size()) by_cpu.resize(place + 1);
    if (!by_cpu[place])
        by_cpu[place] =
            &states_[event.source].pid_namespace->own.add_stand_in(tid, has_cpu ? event.cpu : no_id);
    return adopt(*by_cpu[place], event.source);
}

Thread& Directory::by_id(const Event& event, std::int32_t pid, std::int32_t tid) {
    if (tid <= 0) return stand_in(event, tid == 0 ? 0 : no_id);
    return adopt(table_of(event).meet(pid > 0 ? pid : no_id, tid, witness_of(event)), event.source);
}

Thread& Directory::author(const Event& event, bool may_infer) {
    if (Thread* thread = event.tid == no_id && may_infer ? current(event) : nullptr) {
        const bool is_other_process =
            event.pid != no_id && thread->pid() != no_id && thread->pid() != event.pid;
        if (!is_other_process) return adopt(*thread, event.source);
    }
    return by_id(event, event.pid, event.tid);
}

Thread& Directory::by_kernel_id(const Event& event, std::int32_t pid, std::int32_t tid) {
    Namespace& nested = namespace_of(event);
    if (!nested.is_nested || tid <= 0) return by_id(event, pid, tid);
    const auto known = nested.by_kernel_id.find(tid);
    return adopt(known != nested.by_kernel_id.end() ? *known->second
                                                    : nested.outside.meet(no_id, tid, witness_of(event)),
                 event.source);
}

void Directory::set_kernel_id(const Event& event, Thread& thread, std::int32_t tid) {
    Namespace& nested = namespace_of(event);
    nested.is_nested = true;
    if (thread.kernel_id == tid) return;
    const bool is_first = thread.kernel_id == no_id;
    nested.by_kernel_id.erase(thread.kernel_id);
    if (Thread* earlier = std::exchange(nested.by_kernel_id[tid], &thread)) earlier->kernel_id = no_id;
    thread.kernel_id = tid;
    if (Thread* outside_twin = is_first ? nested.outside.find(tid) : nullptr)
        nested.outside.forget(*outside_twin, event.time);
}

ThreadTable& Directory::table_for_birth(const Event& event, std::int32_t tid) {
    Namespace& nested = namespace_of(event);
    if (!nested.is_nested) return nested.own;
    if (const auto earlier = nested.by_kernel_id.find(tid); earlier != nested.by_kernel_id.end()) {
        earlier->second->kernel_id = no_id;
        nested.by_kernel_id.erase(earlier);
    }
    return nested.outside;
}

void Directory::set_current(const Event& event, Thread* thread) {
    std::vector<Cpu>& cpus = *states_[event.source].cpus;
    const auto cpu = static_cast<std::size_t>(event.cpu);
    if (cpu >= most_cpus) return;
    if (cpu >= cpus.size()) cpus.resize(cpu + 1);
    if (thread) {
        // It cannot be on two, so the switch that took it off the other is missing.
        if (thread->last_cpu != no_id && cpus[thread->last_cpu].current == thread)
            cpus[thread->last_cpu] = {};
        thread->last_cpu = event.cpu;
    }
    cpus[cpu] = {thread, event.source};
}

void Directory::leave_cpu(const Event& event, const Thread& thread) {
    // The tracepoint comes first, and may have named the next thread already.
    std::vector<Cpu>& cpus = *states_[event.source].cpus;
    if (thread.last_cpu != no_id && cpus[thread.last_cpu].current == &thread) cpus[thread.last_cpu] = {};
}

void Directory::forget_current(const timeline::Gap& gap) {
    std::span<Cpu> cpus = *states_[gap.source].cpus;
    if (gap.cpu != no_id)
        cpus = static_cast<std::size_t>(gap.cpu) < cpus.size() ? cpus.subspan(gap.cpu, 1) : std::span<Cpu>();
    for (Cpu& cpu : cpus) {
        if (cpu.source == gap.source) cpu = {};
    }
}

void Directory::end_source(std::uint32_t source, Time time) {
    for (const std::shared_ptr<Thread>& held : lives_.threads) {
        if (!held || std::erase(held->sources, source) == 0 || !held->sources.empty()) continue;
        // One that the kernel did not see end may be in a later recording too.
        const bool lives_on =
            held->tid == 0 || (held->is_watched && !held->has_ended && !held->is_stand_in());
        held->is_carried_over = lives_on && !held->is_stand_in();
        if (!lives_on) held->table->forget(*held, time);
    }
    states_[source].unknown_threads.clear();
}

void Directory::drop(const Thread& thread) {
    if (thread.last_cpu != no_id) {
        Cpu& cpu = cpus_[thread.machine().index][thread.last_cpu];
        if (cpu.current == &thread) cpu = {};
    }
    if (thread.kernel_id != no_id)
        namespaces_[thread.pid_namespace().index]->by_kernel_id.erase(thread.kernel_id);
}

}  // namespace braid::process
