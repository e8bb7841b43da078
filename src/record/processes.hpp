#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

// What /proc says of other processes.

namespace braid::record {

std::string process_path(pid_t process, const std::string& name);

/// False for a zombie too.
bool is_running(pid_t process);

/// False once its main thread has begun to exit.
bool has_main_thread(pid_t process);
/// Also true of the process itself.
bool descends_from(pid_t process, pid_t ancestor);
/// Without the line's end.
std::string name_of(pid_t process);

std::vector<pid_t> all_processes();
std::vector<pid_t> descendants_of(pid_t process);
std::vector<pid_t> threads_of(pid_t process);
std::vector<pid_t> threads_of(const std::vector<pid_t>& processes);

struct Mapping {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t offset = 0;
    std::uint64_t inode = 0;
    std::uint32_t major = 0;
    std::uint32_t minor = 0;
    std::string permissions;
    std::string path;
};

std::vector<Mapping> mappings_of(pid_t process);

/// Empty unless it can all be read.
std::string read_memory(pid_t process, std::uint64_t address, std::uint64_t size);

}  // namespace braid::record
