#include "record/processes.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <sstream>

#include "base/descriptor.hpp"
#include "base/files.hpp"
#include "base/read_whole.hpp"
#include "record/live_thread.hpp"
#include "record/user.hpp"

namespace braid::record {
namespace {

struct Status {
    char state = 'X';
    pid_t parent = 0;
    unsigned flags = 0;
};

Status status_of(pid_t process) {
    // The name before these fields may hold anything, brackets included.
    const std::string text = read_whole(process_path(process, "stat"));
    Status status;
    long other = 0;
    std::istringstream(text.substr(text.rfind(')') + 1)) >> status.state >> status.parent >> other >> other >>
        other >> other >> status.flags;
    return status;
}

std::vector<pid_t> ids_in(const std::string& folder) {
    const std::vector<std::uint64_t> numbers = list_numbered(folder);
    return {numbers.begin(), numbers.end()};
}

}  // namespace

std::string process_path(pid_t process, const std::string& name) {
    return "/proc/" + std::to_string(process) + "/" + name;
}

bool is_running(pid_t process) {
    const char state = status_of(process).state;
    return state != 'X' && (state != 'Z' || threads_of(process).size() > 1);
}

bool has_main_thread(pid_t process) {
    constexpr unsigned exiting = 4;  // PF_EXITING
    const Status status = status_of(process);
    return status.state != 'X' && !(status.flags & exiting);
}

bool descends_from(pid_t process, pid_t ancestor) {
    // Reused IDs could make a circle of the parents that are read one by one.
    for (int steps = 0; process > 0 && process != ancestor && steps < 4096; ++steps) {
        process = status_of(process).parent;
    }
    return process == ancestor;
}

std::string name_of(pid_t process) {
    const std::string line = read_whole(process_path(process, "comm"));
    return line.substr(0, line.size() - 1);
}

std::vector<pid_t> all_processes() {
    return ids_in("/proc");
}

std::vector<pid_t> threads_of(pid_t process) {
    return ids_in(process_path(process, "task"));
}

std::vector<pid_t> threads_of(const std::vector<pid_t>& processes) {
    std::vector<pid_t> threads;
    for (const pid_t process : processes) {
        std::ranges::copy(threads_of(process), std::back_inserter(threads));
    }
    return threads;
}

std::vector<pid_t> descendants_of(pid_t process) {
    std::multimap<pid_t, pid_t> children;
    for (const pid_t each : all_processes()) {
        children.emplace(status_of(each).parent, each);
    }
    std::vector<pid_t> found{process};
    for (std::size_t next = 0; next < found.size(); ++next) {
        while (const auto child = children.extract(found[next])) {
            found.push_back(child.mapped());
        }
    }
    return {found.begin() + 1, found.end()};
}

std::vector<Mapping> mappings_of(pid_t process) {
    const RootFiles root;
    std::vector<Mapping> mappings;
    std::istringstream lines(read_whole(process_path(live_thread_of(process), "maps")));
    for (std::string line; std::getline(lines, line);) {
        Mapping mapping;
        char permissions[5] = "";
        int path = 0;
        if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
                        &mapping.start, &mapping.end, permissions, &mapping.offset, &mapping.major,
                        &mapping.minor, &mapping.inode, &path) < 7) {
            continue;
        }
        mapping.permissions = permissions;
        mapping.path = line.substr(path);
        mappings.push_back(std::move(mapping));
    }
    return mappings;
}

std::string read_memory(pid_t process, std::uint64_t address, std::uint64_t size) {
    const RootFiles root;
    const Descriptor memory(open(process_path(live_thread_of(process), "mem").c_str(), O_RDONLY | O_CLOEXEC));
    std::string bytes(static_cast<std::size_t>(size), '\0');
    const ssize_t count = pread(memory.get(), bytes.data(), bytes.size(), static_cast<off_t>(address));
    return count == std::ssize(bytes) ? bytes : "";
}

}  // namespace braid::record
