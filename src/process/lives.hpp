#pragma once

#include <deque>
#include <vector>

#include "process/mappings.hpp"
#include "timeline/change.hpp"

namespace braid::process {

using timeline::no_id;
using timeline::Time;

class ThreadTable;
struct Thread;

/// A process's mappings as one source reports them. Where history is kept, a process gets a new one whenever
/// code is replaced, and each holds from `since` until the next.
struct AddressSpace {
    Mappings mappings;
    /// Dense, where history is kept.
    std::uint32_t index = 0;
    /// Changes with `fork` and `exec`, but not with `mmap`.
    std::uint32_t program = 0;
    Time since = timeline::no_time;
    /// How many mappings the program has had.
    unsigned load_count = 0;
    const AddressSpace* earlier = nullptr;
    const AddressSpace* later = nullptr;
};

struct Process : timeline::Process {
    /// Those that are not forgotten. The process of unknown ID lists none.
    std::vector<Thread*> threads;
    std::size_t running_count = 0;
    /// The latest of each source. Two sources' clocks never agree well enough to share one.
    std::vector<std::pair<std::uint32_t, std::shared_ptr<AddressSpace>>> spaces;

    /// Null if the source has said nothing of it.
    const AddressSpace* find_space(std::uint32_t source) const {
        for (const auto& [owner, space] : spaces) {
            if (owner == source) return space.get();
        }
        return nullptr;
    }
};

/// Who reports something. One birth may be reported by several sources, and in two ways by one.
struct Witness {
    enum class Kind : std::uint8_t { event, record, tracepoint };

    std::uint32_t source = 0;
    Kind kind = Kind::event;
    Time time = timeline::no_time;
    /// If not, records are in order only within each processor.
    bool is_timed = true;
};

struct Thread : timeline::Thread {
    /// Known only if the trace has its fork.
    Time birth = timeline::no_time;
    Time exit = timeline::end_of_time;
    bool has_ended = false;
    /// It has begun to exit, and still runs.
    bool is_exiting = false;
    /// The scheduler has switched it out for the last time.
    bool is_dead = false;
    /// The kernel's events speak of it, and so would have told of its end.
    bool is_watched = false;
    /// Its sources have ended, and only its name in a later one can show that it has not.
    bool is_carried_over = false;

    ThreadTable* table = nullptr;
    Witness first_witness;
    std::optional<Witness> birth_witness;
    std::size_t place_in_process = 0;

    // The rest is the Tracker's.
    /// The sources that have spoken of it and have not ended, the latest last.
    std::vector<std::uint32_t> sources;
    /// The last name that its own events gave, which may be older than `name`.
    const std::string* reported_name = nullptr;
    const std::string* former_name = nullptr;
    Time named_at = timeline::no_time;
    /// Its ID in the initial namespace, if that is another.
    std::int32_t kernel_id = no_id;
    std::int32_t last_cpu = no_id;
    Time last_packet = timeline::no_time;
    /// See meaning::ThreadName.
    std::uint32_t life = 0;

    Process& owner() const { return static_cast<Process&>(*process); }
};

/// Owns the threads and numbers them, for all the ThreadTables of one reading.
struct Lives {
    /// Whether ended threads and replaced address spaces are kept, for questions about any moment.
    bool keeps_history = false;
    std::shared_ptr<MappingBudget> mapping_budget = std::make_shared<MappingBudget>();

    /// By slot; null where it is free.
    std::vector<std::shared_ptr<Thread>> threads;
    std::vector<std::uint32_t> free_slots;
    /// In the order of their ends. They are forgotten only later, since a thread is sampled while it exits.
    std::deque<std::weak_ptr<Thread>> ended;
    /// Only where history is kept.
    std::vector<std::shared_ptr<AddressSpace>> spaces;
    std::uint32_t thread_count = 0;
    std::uint32_t process_count = 0;
    std::uint32_t program_count = 0;

    /// Since the last `clear_changes`, with whatever they point to.
    std::vector<timeline::Change> changes;
    std::vector<std::shared_ptr<Thread>> forgotten;

    void clear_changes() {
        changes.clear();
        for (const std::shared_ptr<Thread>& thread : forgotten) {
            free_slots.push_back(thread->slot);
        }
        forgotten.clear();
    }
};

}  // namespace braid::process
