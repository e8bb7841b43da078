#pragma once

#include <poll.h>

#include <deque>
#include <memory>
#include <mutex>

#include "record/kernel/descriptor_table.hpp"
#include "record/kernel/process_inquiry.hpp"
#include "record/kernel/ring.hpp"

namespace braid::record {

/// Learns the arguments and the exit status of some processes and their descendants, which perf's records
/// lack. Many live for under a millisecond, so threads of its own are woken by each fork, `exec` and exit. It
/// has perf events of its own too, since the recording's rings also get each context switch.
class ProcessWatch {
public:
    /// `are_running` is false for a command that has yet to be executed. Its notes are records of the event
    /// `identifier`. Throws Error.
    ProcessWatch(const std::vector<pid_t>& processes, bool are_running, const std::vector<int>& processors,
                 std::uint64_t identifier);
    ProcessWatch(const ProcessWatch&) = delete;
    ProcessWatch& operator=(const ProcessWatch&) = delete;
    ~ProcessWatch();

    /// Appends the notes that are ready; see kernel_abi::ProcessNote.
    void take(std::string& records);
    /// Asks one last time. The notes are then ready.
    void stop();

private:
    void open(const std::vector<pid_t>& processes, bool are_running, const std::vector<int>& processors,
              std::size_t room);
    bool open_thread(pid_t thread, bool is_running, const std::vector<int>& processors);
    void close();
    void start_threads(const std::vector<int>& processors);
    void run(std::size_t first_ring, std::size_t ring_count);
    /// For the request to stop, and then an event of each ring. Returns false once it is to stop.
    bool wait(std::span<pollfd> waited, std::size_t first_ring, std::optional<std::uint64_t> nanoseconds);
    /// Returns how many records were only about threads.
    std::size_t see_records();
    std::size_t do_round();

    Descriptor stop_request_;
    /// Every other descriptor is in it, so that none is missed by the recording. Null where that is refused.
    std::unique_ptr<DescriptorTable> table_;
    /// By processor. The first has the ring, and the last is the one that is waited for.
    std::vector<std::vector<Descriptor>> events_;
    std::optional<ExitCalls> exit_calls_ = ExitCalls::find_if_needed();
    std::vector<Descriptor> exit_events_;
    std::deque<Ring> rings_;
    std::optional<ProcessInquiry> inquiry_;
    std::string records_;

    /// Held through a round, so that no note reaches the file long after the records of its time.
    std::timed_mutex mutex_;
    std::string notes_;
    std::vector<std::thread> threads_;
};

}  // namespace braid::record
