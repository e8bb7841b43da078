#pragma once

#include <map>
#include <set>
#include <vector>

#include "kernel_abi/process_notes.hpp"
#include "record/kernel/process_facts.hpp"
#include "record/kernel/side_record.hpp"

namespace braid::record {

/// Follows forks, `exec` and exits, and asks the kernel for what their records lack. An answer may be about
/// the next program or the next owner of the ID, but only after a record that says so has been written. So a
/// round is `see`, `ask`, `see` again and `take_notes`, and the second `see` withdraws such answers.
class ProcessInquiry {
public:
    /// It holds `most_handles` descriptors at most. Its notes are records of the event `identifier`.
    ProcessInquiry(std::size_t most_handles, std::uint64_t identifier)
        : most_handles_(most_handles), identifier_(identifier) {}

    /// For a process whose start there is no record of. It is asked for its arguments unless it has yet to
    /// execute its program.
    void adopt(pid_t process, const std::vector<pid_t>& threads, bool has_executed);

    /// In the order of their times. Returns whether it was about a process, and not only about a thread.
    bool see(const SideRecord& record);
    void see(const ExitCalls::Call& call);
    /// Records are missing among those seen so far, so no ID can be trusted.
    void see_loss();
    void ask();
    /// The answers, as perf records.
    std::string take_notes();

    /// After how many nanoseconds to ask again without a record: 0 for at once, and nothing for never.
    std::optional<std::uint64_t> patience() const;

private:
    struct Life {
        pid_t parent = 0;
        std::set<pid_t> threads;
        ProcessHandle handle;
        std::uint64_t handle_opened_at = 0;
        /// That of its first call of `exit_group`, or -1.
        int status = -1;
    };

    /// A process whose last thread the kernel has stopped following.
    struct Ending {
        pid_t process = 0;
        pid_t thread = 0;
        pid_t parent = 0;
        std::uint64_t time = 0;
        ProcessHandle handle;
        int status = -1;
        bool is_id_reused = false;
        /// Records that would tell of that may be missing.
        bool is_id_doubtful = false;
        /// The handle was opened only after the record, so it may be that of the ID's next owner.
        bool is_handle_late = false;
        bool is_detached = false;
        bool has_arguments = false;
    };

    struct Answer {
        kernel_abi::ProcessNote note;
        std::string arguments;
        std::uint64_t time = 0;
        /// A record of the process from before this withdraws it; 0 if a handle vouches for it.
        std::uint64_t answered_at = 0;
    };

    void withdraw(pid_t process, std::uint64_t time);
    void see_fork(const SideRecord& record);
    bool see_exit(const SideRecord& record);
    /// These return whether nothing is left to ask.
    bool ask_arguments(pid_t process, pid_t parent);
    bool ask_status(Ending& ending);
    void ask_detached_arguments(Ending& ending);

    std::size_t most_handles_;
    std::uint64_t identifier_;
    bool can_read_ = is_proc_ours();
    std::map<pid_t, Life> lives_;
    std::set<pid_t> without_handle_;
    /// With the time of the `exec`.
    std::map<pid_t, std::uint64_t> without_arguments_;
    std::vector<Ending> endings_;
    std::vector<Answer> answers_;
    bool has_news_ = false;
};

}  // namespace braid::record
