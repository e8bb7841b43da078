#pragma once

#include "base/integer_map.hpp"
#include "process/machines.hpp"
#include "process/thread_table.hpp"

namespace braid::process {

/// Finds the thread that an event or one of its fields speaks of, at the point that one reading has reached.
class Directory {
public:
    /// Names that an earlier reading learned, by namespace and ID, with the time from which they held.
    using EarlierNames =
        std::map<std::pair<std::uint32_t, std::int32_t>, std::pair<const std::string*, Time>>;

    /// The reading starts at `from`. The other arguments must outlive this.
    Directory(std::span<const Source> sources, Machines& machines, const EarlierNames& earlier_names,
              Time from, symbols::Warner warn);

    Lives& lives() { return lives_; }
    /// The table in which the event's own IDs count.
    ThreadTable& table_of(const timeline::Event& event) { return namespace_of(event).own; }

    /// By the event's own ID. Without one, it is the thread on its CPU if `may_infer`, and else a stand-in.
    Thread& author(const timeline::Event& event, bool may_infer);
    /// By IDs in the event's own namespace.
    Thread& by_id(const timeline::Event& event, std::int32_t pid, std::int32_t tid);
    /// By IDs in a tracepoint's fields, which count in the initial namespace.
    Thread& by_kernel_id(const timeline::Event& event, std::int32_t pid, std::int32_t tid);
    /// Whether such IDs are those that the event's source uses itself.
    bool has_kernel_ids(const timeline::Event& event) { return !namespace_of(event).is_nested; }
    /// The event shows that `thread` has another ID in the initial namespace.
    void set_kernel_id(const timeline::Event& event, Thread& thread, std::int32_t tid);
    /// The table in which a tracepoint's new thread is born.
    ThreadTable& table_for_birth(const timeline::Event& event, std::int32_t tid);
    /// Call this for a thread that came straight from a table.
    Thread& adopt(Thread& thread, std::uint32_t source);

    /// The thread on the event's CPU; null if that is not known.
    Thread* current(const timeline::Event& event) const {
        const std::vector<Cpu>& cpus = *states_[event.source].cpus;
        return static_cast<std::size_t>(event.cpu) < cpus.size() ? cpus[event.cpu].current : nullptr;
    }
    /// `thread` is null if it is not known.
    void set_current(const timeline::Event& event, Thread* thread);
    void leave_cpu(const timeline::Event& event, const Thread& thread);
    void forget_current(const timeline::Gap& gap);

    /// Ends what only this source knew of.
    void end_source(std::uint32_t source, Time time);
    /// Call this for each ThreadForgotten.
    void drop(const Thread& thread);

    void save_names(EarlierNames& names) const;

private:
    struct Namespace {
        Namespace(const timeline::PidNamespace& described, Lives& lives)
            : own(described, lives), outside(described, lives) {}

        ThreadTable own;
        /// The rest is for a namespace other than the initial one. Its tracepoints may speak of any thread of
        /// the machine, and those are `outside` until an event has both of a thread's IDs.
        bool is_nested = false;
        ThreadTable outside;
        IntegerMap<std::int32_t, Thread*> by_kernel_id;
    };

    struct Cpu {
        Thread* current = nullptr;
        std::uint32_t source = 0;
    };

    struct SourceState {
        Namespace* pid_namespace = nullptr;
        std::vector<Cpu>* cpus = nullptr;
        /// By processor, after the one for an unknown processor.
        std::vector<Thread*> unknown_threads;
    };

    Namespace& namespace_of(const timeline::Event& event) {
        if (event.event_class->pid_namespace || event.pid_namespace != 0) [[unlikely]] {
            return named_namespace(event);
        }
        return *states_[event.source].pid_namespace;
    }
    Namespace& named_namespace(const timeline::Event& event);
    Namespace& open(const timeline::PidNamespace& described);
    Thread& stand_in(const timeline::Event& event, std::int32_t tid);
    void introduce(Thread& thread, std::uint32_t source);

    std::span<const Source> sources_;
    Machines& machines_;
    const EarlierNames& earlier_names_;
    Time from_;
    Lives lives_;
    /// By index.
    std::vector<std::unique_ptr<Namespace>> namespaces_;
    /// By machine.
    std::vector<std::vector<Cpu>> cpus_;
    std::vector<std::vector<Thread*>> idle_threads_;
    std::vector<SourceState> states_;
};

inline Thread& Directory::adopt(Thread& thread, std::uint32_t source) {
    if (thread.sources.empty() || thread.sources.back() != source) [[unlikely]] {
        introduce(thread, source);
    }
    return thread;
}

}  // namespace braid::process
