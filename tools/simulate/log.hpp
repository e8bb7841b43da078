#pragma once

#include <optional>
#include <unordered_map>

#include "simulate/images.hpp"
#include "simulate/qemu.hpp"

namespace braid::simulate {

/// Turns qemu-user's log into an execution. The lines of all threads are mixed, and a system call's line is
/// written in pieces, so any other line may start in the middle of one.
class LogReader {
public:
    /// The value for QEMU's `-d`.
    static constexpr const char* items =
        "in_asm,exec,nochain,strace,trace:target_mmap,trace:target_mmap_complete,trace:guest_cpu_enter,"
        "trace:guest_cpu_exit,trace:guest_user_syscall_ret,trace:user_setup_frame,trace:user_setup_rt_frame";

    LogReader(const RunOptions& options, bool is_64_bit);

    void take(std::string_view line);
    Execution finish(std::uint32_t process_id);

private:
    struct Thread {
        std::uint32_t number = 0;
        std::uint64_t cpu_address = 0;  ///< How QEMU's trace events name it
        /// A block is logged before it runs, so it waits here until something confirms that it did.
        std::optional<std::uint32_t> waiting;
        std::uint64_t waiting_since = 0;
        Stretch stretch;
        std::uint64_t instructions = 0;  ///< In `stretch`
    };

    void take_block(std::string_view line);
    void take_event(std::string_view line);
    void take_system_call(std::string_view line);
    void end_listing();
    void add_thread(std::size_t index, std::uint64_t cpu_address);
    std::optional<Thread>* thread_at(std::uint64_t address);
    bool was_stopped(const Thread& thread);
    void confirm(Thread& thread);
    void interrupt(Thread& thread);
    void end_stretch(Thread& thread, Stretch::Stop stop, Place next);

    RunOptions options_;
    Images images_;
    Execution execution_;
    std::uint64_t now_ = 0;
    std::optional<Listing> listing_;
    std::optional<Mapping> mapping_;
    std::vector<std::optional<Thread>> threads_;  ///< By QEMU's CPU index, which is reused
    std::unordered_map<std::uint64_t, std::uint32_t> block_at_;
    std::unordered_map<std::uint64_t, unsigned> stops_at_;
    std::vector<std::uint32_t> cloned_ids_;
    bool reads_raw_clock_ = false;
};

}  // namespace braid::simulate
