#include "kernel_abi/call_signatures.hpp"

#include <algorithm>
#include <string>

#include "base/scan.hpp"

namespace braid::kernel_abi {
namespace signatures {

using enum Argument;
using enum Effect;

/// Only a `path` or a `label` is ever read from a program's memory, so a buffer must never be called one.
constexpr Signature table[] = {
    {"read", {fd, address, size}, reads},
    {"readv", {fd, address, size}, reads},
    {"pread64", {fd, address, size, offset}, reads},
    {"preadv", {fd, address, size, offset}, reads},
    {"preadv2", {fd, address, size, offset}, reads},
    {"recv", {fd, address, size, message_flags}, reads},
    {"recvfrom", {fd, address, size, message_flags, address, address}, reads},
    {"recvmsg", {fd, address, message_flags}, reads},
    {"write", {fd, address, size}, writes},
    {"writev", {fd, address, size}, writes},
    {"pwrite64", {fd, address, size, offset}, writes},
    {"pwritev", {fd, address, size, offset}, writes},
    {"pwritev2", {fd, address, size, offset}, writes},
    {"send", {fd, address, size, message_flags}, writes},
    {"sendto", {fd, address, size, message_flags, address, signed_int}, writes},
    {"sendmsg", {fd, address, message_flags}, writes},
    {"recvmmsg", {fd, address, unsigned_int, message_flags, address}},
    {"sendmmsg", {fd, address, unsigned_int, message_flags}},
    {"vmsplice", {fd, address, size}},
    {"sendfile", {fd, fd, address, size}, copies_backward},
    {"sendfile64", {fd, fd, address, size}, copies_backward},
    {"copy_file_range", {fd, address, fd, address, size}, copies_forward},
    {"splice", {fd, address, fd, address, size}, copies_forward},
    {"tee", {fd, fd, size}, copies_forward},
    {"open", {path, open_flags, mode}, opens},
    {"openat", {at, path, open_flags, mode}, opens},
    {"openat2", {at, path, address, size}, opens},
    {"creat", {path, mode}, opens},
    {"open_by_handle_at", {at, address, open_flags}, accepts},
    {"close", {fd}, closes},
    {"close_range", {unsigned_int, unsigned_int, close_range_flags}, closes_range},
    {"dup", {fd}, duplicates},
    {"dup2", {fd, fd}, duplicates},
    {"dup3", {fd, fd, fd_flags}, duplicates},
    {"fcntl", {fd, fcntl_command, fcntl_argument}, controls},
    {"fcntl64", {fd, fcntl_command, fcntl_argument}, controls},
    {"ioctl", {fd, ioctl_command}, controls},
    {"flock", {fd, lock_operation}},
    {"lseek", {fd, offset, whence}},
    {"llseek", {fd, unknown, unknown, address, whence}},
    {"fsync", {fd}},
    {"fdatasync", {fd}},
    {"syncfs", {fd}},
    {"sync_file_range", {fd, offset, offset}},
    {"sync_file_range2", {fd, unknown, offset, offset}},
    {"fadvise64", {fd, offset, size, file_advice}},
    {"fadvise64_64", {fd}},
    {"readahead", {fd, offset, size}},
    {"fallocate", {fd, allocate_flags, offset, offset}},
    {"ftruncate", {fd, offset}},
    {"ftruncate64", {fd}},
    {"truncate", {path, offset}},
    {"truncate64", {path}},
    {"newstat", {path}},
    {"newlstat", {path}},
    {"newfstat", {fd}},
    {"newfstatat", {at, path, address, at_flags}},
    {"stat64", {path}},
    {"lstat64", {path}},
    {"fstat64", {fd}},
    {"fstatat64", {at, path, address, at_flags}},
    {"statx", {at, path, statx_flags}},
    {"statfs", {path}},
    {"statfs64", {path, size}},
    {"fstatfs", {fd}},
    {"fstatfs64", {fd, size}},
    {"access", {path, access_mode}},
    {"faccessat", {at, path, access_mode}},
    {"faccessat2", {at, path, access_mode, access_at_flags}},
    {"readlink", {path, address, signed_int}},
    {"readlinkat", {at, path, address, signed_int}},
    {"getdents", {fd, address, unsigned_int}},
    {"getdents64", {fd, address, unsigned_int}},
    {"chdir", {path}, enters},
    {"fchdir", {fd}, enters},
    {"chroot", {path}, changes_root},
    {"pivot_root", {path, path}, changes_root},
    {"setns", {fd, clone_flags}, changes_root},
    {"mkdir", {path, mode}},
    {"mkdirat", {at, path, mode}},
    {"mknod", {path, mode}},
    {"mknodat", {at, path, mode}},
    {"rmdir", {path}},
    {"unlink", {path}},
    {"unlinkat", {at, path, unlink_flags}},
    {"rename", {path, path}},
    {"renameat", {at, path, at, path}},
    {"renameat2", {at, path, at, path, rename_flags}},
    {"link", {path, path}},
    {"linkat", {at, path, at, path, at_flags}},
    {"symlink", {label, path}},
    {"symlinkat", {label, at, path}},
    {"chmod", {path, mode}},
    {"fchmod", {fd, mode}},
    {"fchmodat", {at, path, mode}},
    {"fchmodat2", {at, path, mode, at_flags}},
    {"chown", {path, signed_int, signed_int}},
    {"lchown", {path, signed_int, signed_int}},
    {"fchown", {fd, signed_int, signed_int}},
    {"fchownat", {at, path, signed_int, signed_int, at_flags}},
    {"utime", {path}},
    {"utimes", {path}},
    {"futimesat", {at, path}},
    {"utimensat", {at, path, address, at_flags}},
    {"umask", {mode}},
    {"getxattr", {path, label}},
    {"lgetxattr", {path, label}},
    {"fgetxattr", {fd, label}},
    {"setxattr", {path, label}},
    {"lsetxattr", {path, label}},
    {"fsetxattr", {fd, label}},
    {"removexattr", {path, label}},
    {"lremovexattr", {path, label}},
    {"fremovexattr", {fd, label}},
    {"listxattr", {path}},
    {"llistxattr", {path}},
    {"flistxattr", {fd}},
    {"name_to_handle_at", {at, path, address, address, at_flags}},
    {"inotify_add_watch", {signed_int, path}},
    {"mount", {label, path, address, unknown, address}},
    {"umount", {path}},
    {"swapon", {path}},
    {"swapoff", {path}},
    {"acct", {path}},
    {"execve", {path}, executes},
    {"execveat", {at, path, address, address, at_flags}, executes},
    {"pipe2", {address, fd_flags}},
    {"socket", {family, socket_type, signed_int}, creates},
    {"socketpair", {family, socket_type, signed_int}},
    {"bind", {fd, address, signed_int}, addresses},
    {"connect", {fd, address, signed_int}, addresses},
    {"listen", {fd, signed_int}, addresses},
    {"accept", {fd}, accepts},
    {"accept4", {fd, address, address, socket_flags}, accepts},
    {"shutdown", {fd, shutdown_how}},
    {"getsockname", {fd}},
    {"getpeername", {fd}},
    {"getsockopt", {fd, socket_level, signed_int, address, address}},
    {"setsockopt", {fd, socket_level, signed_int, address, signed_int}},
    {"memfd_create", {label, memfd_flags}, creates},
    {"eventfd2", {unsigned_int, eventfd_flags}, creates},
    {"epoll_create1", {epoll_flags}, creates},
    {"inotify_init1", {fd_flags}, creates},
    {"timerfd_create", {clock}, creates},
    {"pidfd_open", {signed_int}, creates},
    {"epoll_ctl", {fd, epoll_operation, signed_int}},
    {"epoll_wait", {fd, address, signed_int, signed_int}},
    {"epoll_pwait", {fd, address, signed_int, signed_int}},
    {"epoll_pwait2", {fd, address, signed_int, address}},
    {"io_uring_enter", {fd, unsigned_int, unsigned_int}},
    {"poll", {address, unsigned_int, signed_int}},
    {"ppoll", {address, unsigned_int}},
    {"select", {signed_int}},
    {"pselect6", {signed_int, unknown, unknown, unknown, unknown, address}},
    {"mmap", {address, size, protection, map_flags, fd}, maps},
    {"mmap2", {address, size, protection, map_flags, fd}, maps},
    {"mmap_pgoff", {address, size, protection, map_flags, fd}, maps},
    {"mremap", {address, size, size, remap_flags}, allocates},
    {"brk", {address}, allocates},
    {"shmat", {signed_int}, allocates},
    {"mprotect", {address, size, protection}},
    {"pkey_mprotect", {address, size, protection, signed_int}},
    {"msync", {address, size, sync_flags}},
    {"madvise", {address, size, memory_advice}},
    {"clone", {clone_flags}, clones},
    {"clone3", {address, size}, clones},
    {"fork", {}, clones},
    {"vfork", {}, clones},
    {"unshare", {clone_flags}, unshares},
    {"wait4", {signed_int, address, wait_flags}},
    {"waitid", {signed_int, signed_int, address, wait_flags}},
    {"kill", {signed_int, signal}},
    {"tkill", {signed_int, signal}},
    {"tgkill", {signed_int, signed_int, signal}},
    {"pidfd_send_signal", {fd, signal}},
    {"rt_sigaction", {signal}},
    {"rt_sigprocmask", {mask_how}},
    {"futex", {address, futex_operation, unsigned_int}},
    {"getrandom", {address, size, random_flags}},
    {"clock_gettime", {clock}},
    {"clock_getres", {clock}},
    {"clock_nanosleep", {clock}},
    {"getrlimit", {resource}},
    {"setrlimit", {resource}},
    {"prlimit64", {signed_int, resource}},
};

/// The kernel's names for the numbers that calls without an entry take.
constexpr std::pair<std::string_view, Argument> by_name[] = {
    {"fd", signed_int},
    {"dfd", signed_int},
    {"ufd", signed_int},
    {"pidfd", signed_int},
    {"pid", signed_int},
    {"tgid", signed_int},
    {"pgid", signed_int},
    {"uid", signed_int},
    {"gid", signed_int},
    {"ruid", signed_int},
    {"euid", signed_int},
    {"suid", signed_int},
    {"rgid", signed_int},
    {"egid", signed_int},
    {"sgid", signed_int},
    {"which", signed_int},
    {"who", signed_int},
    {"niceval", signed_int},
    {"error_code", signed_int},
    {"seconds", unsigned_int},
    {"len", size},
    {"size", size},
    {"count", size},
    {"sigsetsize", size},
};

/// The names that the kernel gives only to pointers, each between spaces.
constexpr std::string_view pointer_names =
    " _callout_info _description _fs_name _key _payload _type _value act argp argv attr_uptr buf buffer "
    "child_tidptr cpup created_timer_id cstat cstat_range ctxp egidp envp euidp event events exp filename "
    "from_pathname grouplist head head_ptr ids info inp interval iocb iocbpp len_ptr list lvec mnt_ids "
    "msgp name new_nodes new_rlim new_setting nmask nodep nodes nset oact old_nodes old_rlim old_setting "
    "oset otmr outp ovalue pages param params parent_tidptr path pathname ptr req result rgidp rlim rmtp "
    "rqtp rseq ru ruidp rule_attr rvec setting sgidp shmaddr sigmask special statbuf status suidp tbuf "
    "tidptr timer_event_spec times tloc to_pathname tp tsops tsp tv tvp txc_p tz u_abs_timeout u_attr "
    "u_mqstat u_msg_prio u_msg_ptr u_name u_notification u_omqstat uaddr uaddr2 uargs uattr ubuf ufattr "
    "uinfo unewset unused uoss upeer_addrlen upeer_sockaddr user_mask user_mask_ptr uset usig usockaddr "
    "usockaddr_len usockvec uss uthese utime utimes utmr uts utx value vec waiters ";

}  // namespace signatures

std::optional<std::size_t> Signature::find(Argument kind, std::size_t first) const {
    for (std::size_t index = first; index < arguments.size(); ++index) {
        if (arguments[index] == kind) return index;
    }
    return std::nullopt;
}

bool Signature::concerns_files() const {
    return find(Argument::fd) || find(Argument::at) || find(Argument::path) || returns_descriptor();
}

const Signature* signature_of(std::string_view function) {
    const auto* found = std::ranges::find(signatures::table, function, &Signature::function);
    return found == std::end(signatures::table) ? nullptr : found;
}

std::string_view function_of_event(std::string_view event) {
    return take_prefix(event, "syscalls:sys_enter_") || take_prefix(event, "syscalls:sys_exit_") ? event : "";
}

Argument kind_of_argument(const Signature* signature, std::size_t index, std::string_view name) {
    if (signature && index < most_arguments && signature->arguments[index] != Argument::unknown)
        return signature->arguments[index];
    for (const auto& [known, kind] : signatures::by_name) {
        if (known == name) return kind;
    }
    const bool is_pointer =
        signatures::pointer_names.find(" " + std::string(name) + " ") != std::string_view::npos;
    return is_pointer ? Argument::address : Argument::unknown;
}

std::string_view copied_argument(std::string_view field) {
    constexpr std::string_view suffix = "_val";
    if (!take_prefix(field, "__") || !field.ends_with(suffix)) return {};
    return field.substr(0, field.size() - suffix.size());
}

}  // namespace braid::kernel_abi
