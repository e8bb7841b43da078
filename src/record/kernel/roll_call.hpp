#pragma once

#include <deque>
#include <map>
#include <set>

#include "record/kernel/mapped_files.hpp"

namespace braid::record {

/// For the account.
std::string describe_set_uid(pid_t process, const std::string& name);

/// Finds the processes whose events should be in the recording and are not, by comparing what the kernel says
/// that they run with who has greeted the recorder.
class RollCall {
public:
    /// With `whole_system`, only `processes` and their descendants are expected.
    RollCall(bool whole_system, const std::vector<pid_t>& processes)
        : whole_system_(whole_system), family_(processes.begin(), processes.end()) {}

    bool is_expected(pid_t process) const { return !whole_system_ || family_.contains(process); }

    /// In the order of their times. `file` is that of a mapping.
    void see(const SideRecord& record, const MappedFiles::File* file);
    void note_greeting(pid_t process) { ++processes_[process].greetings; }

    /// Says why each is missing. Every greeting before `time` has been noted. With `is_over`, no more will
    /// be.
    std::vector<std::string> take_absent(std::uint64_t time, bool is_over);

private:
    /// What a process has run since one `exec`.
    struct Image {
        std::string name;
        std::uint64_t began = 0;
        bool has_tracer = false;
        /// It was forked from one with a tracer, and so has no mapping of its own to show that.
        bool inherits_tracer = false;

        /// A tracer that cannot join sets its thread's name, which shows that it was not killed before it
        /// tried.
        bool has_tried = false;
        bool is_instrumented = false;
        bool is_static = false;
    };

    struct Process {
        Image image;
        /// Of its images, how many had a tracer, and whether one of those has tried to join.
        std::uint64_t tracers = 0;
        bool has_tried = false;
        std::uint64_t greetings = 0;
        std::string traced_name;
        std::uint64_t exited = 0;
        /// The kernel has stopped reporting on it, and it lives on.
        bool is_detached = false;
    };

    void end_image(pid_t id, Process& process);
    void judge(pid_t id, Process& process);

    bool whole_system_;
    std::set<pid_t> family_;
    std::map<pid_t, Process> processes_;
    std::deque<std::pair<std::uint64_t, pid_t>> exits_;
    std::vector<std::string> absent_;
};

}  // namespace braid::record
