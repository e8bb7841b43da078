#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "record/kernel/side_record.hpp"

namespace braid::record {

/// Remembers the records that name threads and map code, for a recording that deletes its oldest pieces.
class ProcessLog {
public:
    /// What is left of the recording.
    struct Kept {
        /// The numbers of the first perf file and the first CTF trace.
        std::uint64_t piece = 0;
        std::uint64_t trace = 0;
        /// No event of the program that is kept is earlier, and none that is still to be written.
        std::uint64_t events_since = 0;
        std::uint64_t drained_until = 0;
    };

    /// In the order of their times, each with the number of the file that has it.
    void see(const SideRecord& record, std::uint64_t piece);
    void see_arguments(const SideRecord& note, std::uint64_t piece);
    /// Only the processes that appear in what is kept need their records.
    void note_record(pid_t process, std::uint64_t piece);
    void note_events(pid_t id, std::uint64_t trace) { last_traces_[id] = trace; }

    void forget_before(const Kept& kept);
    /// The records that were deleted and are still needed, in order.
    std::string deleted_records(const Kept& kept) const;
    /// The names and mappings that held at `time`, in about `room` bytes at most.
    std::string state_at(std::uint64_t time, std::size_t room) const;

private:
    static constexpr std::uint64_t never = UINT64_MAX;

    struct Entry {
        std::string bytes;
        std::uint64_t piece = 0;
        /// When it stopped being true, and in which file.
        std::uint64_t ended = never;
        std::uint64_t ended_in = never;

        SideRecord record() const { return SideRecord({const_cast<char*>(bytes.data()), bytes.size()}); }
    };

    struct Process {
        std::vector<Entry> entries;
        std::set<pid_t> threads;
        std::uint64_t last_piece = 0;
    };

    void inherit(const SideRecord& fork, std::uint64_t piece);
    bool has_events(pid_t id, const Kept& kept) const;

    std::unordered_map<pid_t, Process> processes_;
    /// By the ID of a process or a thread.
    std::unordered_map<pid_t, std::uint64_t> last_traces_;
    std::pair<pid_t, std::uint64_t> last_noted_{-1, 0};
};

}  // namespace braid::record
