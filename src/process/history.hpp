#pragma once

#include <set>
#include <span>
#include <unordered_map>

#include "process/thread_table.hpp"

namespace braid::process {

/// A machine's threads and mappings over a whole trace. Instruction trace needs this, as it is decoded out of
/// order. A *moment* is a time on the clock of the records or, where they have none, a record's number.
class History {
public:
    struct Load {
        Time moment;
        Mapping mapping;
        /// It is the program or its interpreter, which `exec` maps first.
        bool starts_program;
    };

    /// The kernel notes a switch after a thread has left its own code, and before one enters it.
    struct Switch {
        Time moment;
        bool is_out;
    };

    History(bool has_times, symbols::Warner warn);

    // Tell it what happened, in order.

    /// Makes the thread known, if it is not.
    const Thread& meet(Time moment, std::int32_t pid, std::int32_t tid) {
        return find_or_add(moment, pid, tid);
    }
    void rename(Time moment, std::int32_t pid, std::int32_t tid, std::string_view name);
    void map(Time moment, std::int32_t pid, const Mapping& mapping);
    void fork(Time moment, std::int32_t parent_pid, std::int32_t parent_tid, std::int32_t pid,
              std::int32_t tid);
    void exec(Time moment, std::int32_t pid, std::string_view name);
    void exit(Time moment, std::int32_t pid, std::int32_t tid);
    void schedule(Time moment, std::int32_t cpu, std::int32_t pid, std::int32_t tid);
    void note_switch(std::int32_t cpu, Switch noted) { switches_by_cpu_[cpu].push_back(noted); }

    // Then ask.

    /// Null for an ID that no record has.
    const Thread* find_thread(std::int32_t tid, Time moment) const;
    /// Null if no record says.
    const Thread* running_on(std::int32_t cpu, Time moment) const;
    /// After `begin`, and up to `end`.
    std::span<const Switch> switches_on(std::int32_t cpu, Time begin, Time end) const;
    /// Stands for a thread that nothing identifies. It sees only the kernel.
    const Thread& stand_in(std::int32_t tid, const std::string& name);
    /// `thread`, unless it is null or the idle thread, of which each CPU has its own.
    const Thread& or_stand_in(const Thread* thread, std::int32_t cpu);
    const AddressSpace& space_of(const Thread& thread, Time moment);

    /// Whether any process had its code replaced between the two.
    bool remaps_between(Time begin, Time end) const;
    bool switches_between(Time begin, Time end) const;
    /// In order.
    std::span<const Load> loads() const { return loads_; }

private:
    Witness witness(Time moment) const { return {0, Witness::Kind::record, moment, has_times_}; }
    Thread& find_or_add(Time moment, std::int32_t pid, std::int32_t tid);
    Thread& list(Thread& thread);
    const std::string* intern(std::string_view name) { return &*names_.emplace(name).first; }

    bool has_times_;
    timeline::Machine machine_;
    timeline::PidNamespace namespace_{.machine = &machine_};
    Lives lives_{.keeps_history = true};
    ThreadTable table_{namespace_, lives_};
    std::set<std::string> names_;

    std::uint32_t listed_count_ = 0;
    std::unordered_map<std::int32_t, std::vector<const Thread*>> lives_by_id_;
    std::map<std::pair<std::int32_t, std::string>, const Thread*> stand_ins_;
    /// By CPU.
    std::unordered_map<std::int32_t, std::vector<std::pair<Time, const Thread*>>> turns_;
    std::unordered_map<std::int32_t, std::vector<Switch>> switches_by_cpu_;
    /// By thread: the space that was last asked for, which is usually near the next.
    std::vector<const AddressSpace*> recent_spaces_;
    std::vector<Load> loads_;
    std::vector<Time> remaps_;
    std::vector<Time> switches_;
};

}  // namespace braid::process
