#include "record/kernel/process_facts.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/read_whole.hpp"
#include "kernel_abi/process_notes.hpp"
#include "record/kernel/tracefs.hpp"
#include "record/processes.hpp"

namespace braid::record {
namespace {

/// The fields of /proc/PID/stat, by their numbers in proc(5). What is not a number without a sign is 0.
using StatFields = std::array<std::uint64_t, 53>;

std::optional<StatFields> read_stat_fields(pid_t process) {
    const std::string text = read_whole(process_path(process, "stat"));
    // The name before them may hold anything, brackets included.
    std::size_t place = text.rfind(')');
    if (place == std::string::npos) return std::nullopt;
    StatFields fields{};
    for (std::size_t number = 3; number < fields.size(); ++number) {
        place = text.find(' ', place);
        if (place == std::string::npos) return std::nullopt;
        std::from_chars(&text[++place], text.data() + text.size(), fields[number]);
    }
    return fields;
}

std::string read_link(const std::string& path) {
    char target[64];
    return {target,
            static_cast<std::size_t>(std::max<ssize_t>(readlink(path.c_str(), target, sizeof target), 0))};
}

bool kernel_keeps_statuses() {
    utsname system{};
    std::pair version(0, 0);
    return uname(&system) == 0 &&
           std::sscanf(system.release, "%d.%d", &version.first, &version.second) == 2 &&
           version >= std::pair(6, 15) && static_cast<bool>(ProcessHandle(getpid()));
}

}  // namespace

bool is_proc_ours() {
    return read_link("/proc/self") == std::to_string(getpid());
}

ArgumentList read_arguments(pid_t process) {
    const Descriptor file(open(process_path(process, "cmdline").c_str(), O_RDONLY | O_CLOEXEC));
    // In one call, since each looks the program up again.
    char buffer[kernel_abi::most_argument_bytes];
    const ssize_t size = file ? TEMP_FAILURE_RETRY(read(file.get(), buffer, sizeof buffer)) : 0;
    if (size <= 0) return {};
    ArgumentList list{{buffer, static_cast<std::size_t>(size)}, size == sizeof buffer};
    // Where a program has written over the last NUL, the kernel gives one string, and reads on into the
    // environment to find its end.
    if (list.bytes.find('\0') >= list.bytes.size() - 1) {
        constexpr std::size_t arguments_start = 48;
        constexpr std::size_t arguments_end = 49;
        const std::optional<StatFields> fields = read_stat_fields(process);
        if (!fields) return {};
        const std::uint64_t room = (*fields)[arguments_end] - (*fields)[arguments_start];
        // Only a debugger may know the room.
        if (room == 0) return {};
        if (room < list.bytes.size()) list = {list.bytes.substr(0, static_cast<std::size_t>(room)), true};
    }
    if (list.bytes.back() != '\0') list.bytes.push_back('\0');
    return list;
}

ProcessState read_state(pid_t process) {
    constexpr std::size_t parent = 4;
    constexpr std::size_t flags = 9;
    constexpr std::size_t exit_code = 52;
    constexpr std::uint64_t exiting = 4;  // PF_EXITING
    // Those who may not debug it are told 0, and may not read this link.
    const bool may_know = !read_link(process_path(process, "ns/user")).empty();
    const std::optional<StatFields> fields = read_stat_fields(process);
    if (!fields) return {};
    ProcessState state{true, static_cast<pid_t>((*fields)[parent]), ((*fields)[flags] & exiting) != 0};
    state.status = static_cast<int>((*fields)[exit_code]);
    state.has_status = state.is_exiting && (may_know || state.status != 0);
    return state;
}

ProcessHandle::ProcessHandle(pid_t process) : file_(static_cast<int>(syscall(SYS_pidfd_open, process, 0))) {}

bool ProcessHandle::has_its_id() const {
    return syscall(SYS_pidfd_send_signal, file_.get(), 0, nullptr, 0) == 0 || errno == EPERM;
}

std::optional<int> ProcessHandle::status() const {
    // The first version of `struct pidfd_info`, which older headers lack.
    struct {
        std::uint64_t mask;
        std::uint64_t control_group;
        std::uint32_t ids[11];
        std::int32_t exit_code;
    } info{};
    constexpr std::uint64_t of_exit = 1 << 3;  // PIDFD_INFO_EXIT
    info.mask = of_exit;
    if (!file_ || syscall(SYS_ioctl, file_.get(), _IOWR(0xff, 11, decltype(info)), &info) != 0 ||
        !(info.mask & of_exit))
        return std::nullopt;
    return info.exit_code;
}

std::optional<ExitCalls> ExitCalls::find_if_needed() try {
    if (kernel_keeps_statuses()) return std::nullopt;
    const Tracepoint tracepoint = Tracefs().load("syscalls:sys_enter_exit_group");
    for (const Tracepoint::Field& field : tracepoint.fields()) {
        if (field.name != "error_code") continue;
        ExitCalls calls;
        calls.tracepoint_ = tracepoint.id;
        calls.code_offset_ = field.offset + (std::endian::native == std::endian::big ? field.size - 1 : 0);
        return calls;
    }
    return std::nullopt;
} catch (const Error&) {
    return std::nullopt;
}

perf_event_attr ExitCalls::attributes(perf_event_attr common) const {
    common.type = PERF_TYPE_TRACEPOINT;
    common.config = tracepoint_;
    common.sample_period = 1;
    common.sample_type |= PERF_SAMPLE_RAW;
    return common;
}

std::optional<ExitCalls::Call> ExitCalls::read(std::span<const char> sample) const {
    constexpr std::size_t process = sizeof(perf_event_header) + 8;
    constexpr std::size_t time = process + 8;
    constexpr std::size_t raw = time + 16 + 4;
    if (sample.size() <= raw + code_offset_) return std::nullopt;
    return Call{load<pid_t>(&sample[process], std::endian::native),
                load<std::uint64_t>(&sample[time], std::endian::native),
                static_cast<unsigned char>(sample[raw + code_offset_]) << 8};
}

}  // namespace braid::record
