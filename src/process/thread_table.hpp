#pragma once

#include <map>

#include "base/integer_map.hpp"
#include "process/lives.hpp"

namespace braid::process {

/// The threads and processes of one PID namespace, and the rules by which their lives begin and end. Tell it
/// what happened, in order. It adds what that ends to Lives::changes.
class ThreadTable {
public:
    ThreadTable(const timeline::PidNamespace& pid_namespace, Lives& lives);
    ThreadTable(const ThreadTable&) = delete;
    ThreadTable& operator=(const ThreadTable&) = delete;

    /// The latest thread with this ID; null if there is none.
    Thread* find(std::int32_t tid) const;
    /// The same, which is added if it is new. `pid` may be `no_id`.
    Thread& meet(std::int32_t pid, std::int32_t tid, const Witness& witness);
    /// Null if there is none.
    const Process* find_process(std::int32_t pid) const;
    Process& meet_process(std::int32_t pid);
    /// A thread that no ID finds.
    Thread& add_stand_in(std::int32_t tid, std::int32_t cpu);

    /// `parent` is null if it is unknown.
    Thread& fork(const Thread* parent, std::int32_t pid, std::int32_t tid, const Witness& witness);
    /// The ID of a thread that ended, or was carried over, is in use again, though the trace lacks the fork.
    Thread& reuse(Thread& ended, const Witness& witness);
    /// `leader` has the ID of the process, and `former` is the caller if that is known to be another. Returns
    /// the thread that runs the new program.
    Thread& exec(Thread& leader, Thread* former, const Witness& witness);
    void end(Thread& thread, Time time, bool is_time_known = true);
    /// Frees a thread, and its process with the last of them.
    void forget(Thread& thread, Time time);

    static void rename(Thread& thread, const std::string* name);

    /// The latest, which is added if the process has none.
    AddressSpace& space_of(Process& process, std::uint32_t source);
    /// Returns the space that has the mapping.
    const AddressSpace& map(Process& process, const Mapping& mapping, const Witness& witness);

private:
    Thread& add(const std::shared_ptr<Process>& process, std::int32_t tid, const Witness& witness);
    Thread& begin(std::int32_t pid, std::int32_t tid, const Witness& witness);
    void supersede(Thread& thread, Time time);
    const std::shared_ptr<Process>& process_with(std::int32_t pid);
    std::shared_ptr<Process> make_process(std::int32_t pid);
    void end_process(std::int32_t pid, Time time);
    void join(Thread& thread, const std::shared_ptr<Process>& process);
    AddressSpace& replace_space(Process& process, std::uint32_t source, AddressSpace space);

    const timeline::PidNamespace& namespace_;
    Lives& lives_;
    std::shared_ptr<Process> unknown_process_;
    IntegerMap<std::int32_t, Thread*> threads_;
    /// By process and ID: those whose ID was then seen in another process, with no end or fork between.
    std::map<std::pair<std::int32_t, std::int32_t>, Thread*> set_aside_;
    IntegerMap<std::int32_t, std::shared_ptr<Process>> processes_;
};

}  // namespace braid::process
