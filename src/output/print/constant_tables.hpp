#pragma once

#include "output/print/call_constants.hpp"

/// The values are those of Linux's include/uapi and each processor's own. They cannot come from this
/// machine's headers, since the recording may be another's. Flags are in the order in which strace prints
/// them.
namespace braid::output::constants {

inline constexpr std::uint32_t all = UINT32_MAX;
inline constexpr std::uint8_t as_generic = x86 | generic_processor;
inline constexpr std::uint8_t not_powerpc = as_generic | arm;

struct Constant {
    std::string_view name;
    std::uint32_t value = 0;
    /// The bits that must equal `value`; 0 for a flag.
    std::uint32_t mask = 0;
    std::uint8_t processors = not_powerpc | powerpc | unknown_processor;
};

// clang-format off
inline constexpr Constant access_modes[] = {
    {"O_RDONLY", 0, 3}, {"O_WRONLY", 1, 3}, {"O_RDWR", 2, 3}, {"O_ACCMODE", 3, 3},
};
inline constexpr Constant open_bits[] = {
    {"O_CREAT", 0100}, {"O_EXCL", 0200}, {"O_NOCTTY", 0400}, {"O_TRUNC", 01000}, {"O_APPEND", 02000},
    {"O_NONBLOCK", 04000}, {"O_SYNC", 04010000}, {"O_DSYNC", 010000}, {"O_DIRECT", 040000, 0, as_generic},
    {"O_DIRECT", 0200000, 0, arm}, {"O_DIRECT", 0400000, 0, powerpc}, {"O_LARGEFILE", 0100000, 0, as_generic},
    {"O_LARGEFILE", 0400000, 0, arm}, {"O_LARGEFILE", 0200000, 0, powerpc},
    {"O_NOFOLLOW", 0400000, 0, as_generic}, {"O_NOFOLLOW", 0100000, 0, arm | powerpc},
    {"O_NOATIME", 01000000}, {"O_CLOEXEC", 02000000}, {"O_PATH", 010000000},
    {"O_TMPFILE", 020200000, 0, as_generic}, {"O_TMPFILE", 020040000, 0, arm | powerpc},
    {"O_DIRECTORY", 0200000, 0, as_generic}, {"O_DIRECTORY", 040000, 0, arm | powerpc}, {"FASYNC", 020000},
};
inline constexpr Constant at_bits[] = {
    {"AT_SYMLINK_NOFOLLOW", 0x100}, {"AT_SYMLINK_FOLLOW", 0x400}, {"AT_NO_AUTOMOUNT", 0x800},
    {"AT_EMPTY_PATH", 0x1000}, {"AT_RECURSIVE", 0x8000},
};
inline constexpr Constant unlink_bits[] = {
    {"AT_REMOVEDIR", 0x200},
};
inline constexpr Constant access_at_bits[] = {
    {"AT_SYMLINK_NOFOLLOW", 0x100}, {"AT_EACCESS", 0x200}, {"AT_EMPTY_PATH", 0x1000},
};
inline constexpr Constant statx_modes[] = {
    {"AT_STATX_SYNC_AS_STAT", 0, 0x6000}, {"AT_STATX_FORCE_SYNC", 0x2000, 0x6000},
    {"AT_STATX_DONT_SYNC", 0x4000, 0x6000},
};
inline constexpr Constant access_bits[] = {
    {"F_OK", 0, all}, {"R_OK", 4}, {"W_OK", 2}, {"X_OK", 1},
};
inline constexpr Constant rename_bits[] = {
    {"RENAME_NOREPLACE", 1}, {"RENAME_EXCHANGE", 2}, {"RENAME_WHITEOUT", 4},
};
inline constexpr Constant close_range_bits[] = {
    {"CLOSE_RANGE_UNSHARE", 2}, {"CLOSE_RANGE_CLOEXEC", 4},
};
inline constexpr Constant fcntl_commands[] = {
    {"F_DUPFD", 0, all}, {"F_GETFD", 1, all}, {"F_SETFD", 2, all}, {"F_GETFL", 3, all}, {"F_SETFL", 4, all},
    {"F_GETLK", 5, all}, {"F_SETLK", 6, all}, {"F_SETLKW", 7, all}, {"F_SETOWN", 8, all},
    {"F_GETOWN", 9, all}, {"F_SETSIG", 10, all}, {"F_GETSIG", 11, all}, {"F_GETLK64", 12, all},
    {"F_SETLK64", 13, all}, {"F_SETLKW64", 14, all}, {"F_SETOWN_EX", 15, all}, {"F_GETOWN_EX", 16, all},
    {"F_OFD_GETLK", 36, all}, {"F_OFD_SETLK", 37, all}, {"F_OFD_SETLKW", 38, all}, {"F_SETLEASE", 1024, all},
    {"F_GETLEASE", 1025, all}, {"F_NOTIFY", 1026, all}, {"F_DUPFD_CLOEXEC", 1030, all},
    {"F_SETPIPE_SZ", 1031, all}, {"F_GETPIPE_SZ", 1032, all}, {"F_ADD_SEALS", 1033, all},
    {"F_GET_SEALS", 1034, all},
};
inline constexpr Constant descriptor_bits[] = {
    {"FD_CLOEXEC", 1},
};
inline constexpr Constant ioctl_commands[] = {
    {"TCGETS", 0x5401, all, not_powerpc}, {"TCGETS", 0x402c7413, all, powerpc},
    {"TCSETS", 0x5402, all, not_powerpc}, {"TCSETS", 0x802c7414, all, powerpc},
    {"TCSETSW", 0x5403, all, not_powerpc}, {"TCSETSW", 0x802c7415, all, powerpc},
    {"TCSETSF", 0x5404, all, not_powerpc}, {"TCSETSF", 0x802c7416, all, powerpc},
    {"TIOCGPGRP", 0x540f, all, not_powerpc}, {"TIOCGPGRP", 0x40047477, all, powerpc},
    {"TIOCSPGRP", 0x5410, all, not_powerpc}, {"TIOCSPGRP", 0x80047476, all, powerpc},
    {"TIOCGWINSZ", 0x5413, all, not_powerpc}, {"TIOCGWINSZ", 0x40087468, all, powerpc},
    {"TIOCSWINSZ", 0x5414, all, not_powerpc}, {"TIOCSWINSZ", 0x80087467, all, powerpc},
    {"FIONREAD", 0x541b, all, not_powerpc}, {"FIONREAD", 0x4004667f, all, powerpc},
    {"FIONBIO", 0x5421, all, not_powerpc}, {"FIONBIO", 0x8004667e, all, powerpc},
    {"FIONCLEX", 0x5450, all, not_powerpc}, {"FIONCLEX", 0x20006602, all, powerpc},
    {"FIOCLEX", 0x5451, all, not_powerpc}, {"FIOCLEX", 0x20006601, all, powerpc},
    {"FICLONE", 0x40049409, all, not_powerpc}, {"FICLONE", 0x80049409, all, powerpc},
};
inline constexpr Constant lock_bits[] = {
    {"LOCK_SH", 1}, {"LOCK_EX", 2}, {"LOCK_NB", 4}, {"LOCK_UN", 8},
};
inline constexpr Constant whences[] = {
    {"SEEK_SET", 0, all}, {"SEEK_CUR", 1, all}, {"SEEK_END", 2, all}, {"SEEK_DATA", 3, all},
    {"SEEK_HOLE", 4, all},
};
inline constexpr Constant file_advices[] = {
    {"POSIX_FADV_NORMAL", 0, all}, {"POSIX_FADV_RANDOM", 1, all}, {"POSIX_FADV_SEQUENTIAL", 2, all},
    {"POSIX_FADV_WILLNEED", 3, all}, {"POSIX_FADV_DONTNEED", 4, all}, {"POSIX_FADV_NOREUSE", 5, all},
};
inline constexpr Constant allocate_bits[] = {
    {"FALLOC_FL_KEEP_SIZE", 1}, {"FALLOC_FL_PUNCH_HOLE", 2}, {"FALLOC_FL_COLLAPSE_RANGE", 8},
    {"FALLOC_FL_ZERO_RANGE", 0x10}, {"FALLOC_FL_INSERT_RANGE", 0x20}, {"FALLOC_FL_UNSHARE_RANGE", 0x40},
};
inline constexpr Constant protection_bits[] = {
    {"PROT_NONE", 0, all}, {"PROT_READ", 1}, {"PROT_WRITE", 2}, {"PROT_EXEC", 4}, {"PROT_SEM", 8},
    {"PROT_BTI", 0x10, 0, arm}, {"PROT_MTE", 0x20, 0, arm}, {"PROT_SAO", 0x10, 0, powerpc},
    {"PROT_GROWSDOWN", 0x1000000}, {"PROT_GROWSUP", 0x2000000},
};
inline constexpr Constant map_bits[] = {
    {"MAP_SHARED", 1, 0xf}, {"MAP_PRIVATE", 2, 0xf}, {"MAP_SHARED_VALIDATE", 3, 0xf}, {"MAP_FIXED", 0x10},
    {"MAP_ANONYMOUS", 0x20}, {"MAP_32BIT", 0x40, 0, x86}, {"MAP_NORESERVE", 0x4000, 0, not_powerpc},
    {"MAP_NORESERVE", 0x40, 0, powerpc}, {"MAP_POPULATE", 0x8000}, {"MAP_NONBLOCK", 0x10000},
    {"MAP_GROWSDOWN", 0x100}, {"MAP_DENYWRITE", 0x800}, {"MAP_EXECUTABLE", 0x1000},
    {"MAP_LOCKED", 0x2000, 0, not_powerpc}, {"MAP_LOCKED", 0x80, 0, powerpc}, {"MAP_STACK", 0x20000},
    {"MAP_HUGETLB", 0x40000}, {"MAP_SYNC", 0x80000}, {"MAP_FIXED_NOREPLACE", 0x100000},
};
inline constexpr Constant remap_bits[] = {
    {"MREMAP_MAYMOVE", 1}, {"MREMAP_FIXED", 2}, {"MREMAP_DONTUNMAP", 4},
};
inline constexpr Constant sync_bits[] = {
    {"MS_ASYNC", 1}, {"MS_INVALIDATE", 2}, {"MS_SYNC", 4},
};
inline constexpr Constant memory_advices[] = {
    {"MADV_NORMAL", 0, all}, {"MADV_RANDOM", 1, all}, {"MADV_SEQUENTIAL", 2, all}, {"MADV_WILLNEED", 3, all},
    {"MADV_DONTNEED", 4, all}, {"MADV_FREE", 8, all}, {"MADV_REMOVE", 9, all}, {"MADV_DONTFORK", 10, all},
    {"MADV_DOFORK", 11, all}, {"MADV_MERGEABLE", 12, all}, {"MADV_UNMERGEABLE", 13, all},
    {"MADV_HUGEPAGE", 14, all}, {"MADV_NOHUGEPAGE", 15, all}, {"MADV_DONTDUMP", 16, all},
    {"MADV_DODUMP", 17, all}, {"MADV_WIPEONFORK", 18, all}, {"MADV_KEEPONFORK", 19, all},
    {"MADV_COLD", 20, all}, {"MADV_PAGEOUT", 21, all}, {"MADV_POPULATE_READ", 22, all},
    {"MADV_POPULATE_WRITE", 23, all}, {"MADV_DONTNEED_LOCKED", 24, all}, {"MADV_COLLAPSE", 25, all},
};
inline constexpr Constant memfd_bits[] = {
    {"MFD_CLOEXEC", 1}, {"MFD_ALLOW_SEALING", 2}, {"MFD_HUGETLB", 4},
};
inline constexpr Constant families[] = {
    {"AF_UNSPEC", 0, all}, {"AF_UNIX", 1, all}, {"AF_INET", 2, all}, {"AF_INET6", 10, all},
    {"AF_NETLINK", 16, all}, {"AF_PACKET", 17, all}, {"AF_CAN", 29, all}, {"AF_BLUETOOTH", 31, all},
    {"AF_ALG", 38, all}, {"AF_VSOCK", 40, all}, {"AF_XDP", 44, all},
};
inline constexpr Constant socket_types[] = {
    {"SOCK_STREAM", 1, 0xf}, {"SOCK_DGRAM", 2, 0xf}, {"SOCK_RAW", 3, 0xf}, {"SOCK_RDM", 4, 0xf},
    {"SOCK_SEQPACKET", 5, 0xf},
};
inline constexpr Constant socket_bits[] = {
    {"SOCK_CLOEXEC", 02000000}, {"SOCK_NONBLOCK", 04000},
};
inline constexpr Constant socket_levels[] = {
    {"SOL_IP", 0, all}, {"SOL_SOCKET", 1, all}, {"SOL_TCP", 6, all}, {"SOL_UDP", 17, all},
    {"SOL_IPV6", 41, all}, {"SOL_NETLINK", 270, all},
};
inline constexpr Constant message_bits[] = {
    {"MSG_OOB", 1}, {"MSG_PEEK", 2}, {"MSG_DONTROUTE", 4}, {"MSG_CTRUNC", 8}, {"MSG_TRUNC", 0x20},
    {"MSG_DONTWAIT", 0x40}, {"MSG_EOR", 0x80}, {"MSG_WAITALL", 0x100}, {"MSG_CONFIRM", 0x800},
    {"MSG_ERRQUEUE", 0x2000}, {"MSG_NOSIGNAL", 0x4000}, {"MSG_MORE", 0x8000}, {"MSG_WAITFORONE", 0x10000},
    {"MSG_ZEROCOPY", 0x4000000}, {"MSG_FASTOPEN", 0x20000000}, {"MSG_CMSG_CLOEXEC", 0x40000000},
};
inline constexpr Constant shutdowns[] = {
    {"SHUT_RD", 0, all}, {"SHUT_WR", 1, all}, {"SHUT_RDWR", 2, all},
};
inline constexpr Constant clone_bits[] = {
    {"CLONE_VM", 0x100}, {"CLONE_FS", 0x200}, {"CLONE_FILES", 0x400}, {"CLONE_SIGHAND", 0x800},
    {"CLONE_PIDFD", 0x1000}, {"CLONE_PTRACE", 0x2000}, {"CLONE_VFORK", 0x4000}, {"CLONE_PARENT", 0x8000},
    {"CLONE_THREAD", 0x10000}, {"CLONE_NEWNS", 0x20000}, {"CLONE_SYSVSEM", 0x40000},
    {"CLONE_SETTLS", 0x80000}, {"CLONE_PARENT_SETTID", 0x100000}, {"CLONE_CHILD_CLEARTID", 0x200000},
    {"CLONE_DETACHED", 0x400000}, {"CLONE_UNTRACED", 0x800000}, {"CLONE_CHILD_SETTID", 0x1000000},
    {"CLONE_NEWCGROUP", 0x2000000}, {"CLONE_NEWUTS", 0x4000000}, {"CLONE_NEWIPC", 0x8000000},
    {"CLONE_NEWUSER", 0x10000000}, {"CLONE_NEWPID", 0x20000000}, {"CLONE_NEWNET", 0x40000000},
    {"CLONE_IO", 0x80000000}, {"CLONE_NEWTIME", 0x80}, {"SIGCHLD", 17, 0x7f},
};
inline constexpr Constant wait_bits[] = {
    {"WNOHANG", 1}, {"WEXITED", 4}, {"WSTOPPED", 2}, {"WCONTINUED", 8}, {"WNOWAIT", 0x1000000},
    {"__WCLONE", 0x80000000}, {"__WALL", 0x40000000}, {"__WNOTHREAD", 0x20000000},
};
inline constexpr Constant signals[] = {
    {"SIGHUP", 1, all}, {"SIGINT", 2, all}, {"SIGQUIT", 3, all}, {"SIGILL", 4, all}, {"SIGTRAP", 5, all},
    {"SIGABRT", 6, all}, {"SIGBUS", 7, all}, {"SIGFPE", 8, all}, {"SIGKILL", 9, all}, {"SIGUSR1", 10, all},
    {"SIGSEGV", 11, all}, {"SIGUSR2", 12, all}, {"SIGPIPE", 13, all}, {"SIGALRM", 14, all},
    {"SIGTERM", 15, all}, {"SIGSTKFLT", 16, all}, {"SIGCHLD", 17, all}, {"SIGCONT", 18, all},
    {"SIGSTOP", 19, all}, {"SIGTSTP", 20, all}, {"SIGTTIN", 21, all}, {"SIGTTOU", 22, all},
    {"SIGURG", 23, all}, {"SIGXCPU", 24, all}, {"SIGXFSZ", 25, all}, {"SIGVTALRM", 26, all},
    {"SIGPROF", 27, all}, {"SIGWINCH", 28, all}, {"SIGIO", 29, all}, {"SIGPWR", 30, all}, {"SIGSYS", 31, all},
};
inline constexpr Constant mask_hows[] = {
    {"SIG_BLOCK", 0, all}, {"SIG_UNBLOCK", 1, all}, {"SIG_SETMASK", 2, all},
};
inline constexpr Constant futex_operations[] = {
    {"FUTEX_WAIT", 0, 0xff}, {"FUTEX_WAKE", 1, 0xff}, {"FUTEX_FD", 2, 0xff}, {"FUTEX_REQUEUE", 3, 0xff},
    {"FUTEX_CMP_REQUEUE", 4, 0xff}, {"FUTEX_WAKE_OP", 5, 0xff}, {"FUTEX_LOCK_PI", 6, 0xff},
    {"FUTEX_UNLOCK_PI", 7, 0xff}, {"FUTEX_TRYLOCK_PI", 8, 0xff}, {"FUTEX_WAIT_BITSET", 9, 0xff},
    {"FUTEX_WAKE_BITSET", 10, 0xff}, {"FUTEX_WAIT_REQUEUE_PI", 11, 0xff}, {"FUTEX_CMP_REQUEUE_PI", 12, 0xff},
    {"FUTEX_WAIT_PRIVATE", 128, 0xff}, {"FUTEX_WAKE_PRIVATE", 129, 0xff},
    {"FUTEX_REQUEUE_PRIVATE", 131, 0xff}, {"FUTEX_CMP_REQUEUE_PRIVATE", 132, 0xff},
    {"FUTEX_WAKE_OP_PRIVATE", 133, 0xff}, {"FUTEX_LOCK_PI_PRIVATE", 134, 0xff},
    {"FUTEX_UNLOCK_PI_PRIVATE", 135, 0xff}, {"FUTEX_TRYLOCK_PI_PRIVATE", 136, 0xff},
    {"FUTEX_WAIT_BITSET_PRIVATE", 137, 0xff}, {"FUTEX_WAKE_BITSET_PRIVATE", 138, 0xff},
    {"FUTEX_WAIT_REQUEUE_PI_PRIVATE", 139, 0xff}, {"FUTEX_CMP_REQUEUE_PI_PRIVATE", 140, 0xff},
    {"FUTEX_CLOCK_REALTIME", 256},
};
inline constexpr Constant epoll_operations[] = {
    {"EPOLL_CTL_ADD", 1, all}, {"EPOLL_CTL_DEL", 2, all}, {"EPOLL_CTL_MOD", 3, all},
};
inline constexpr Constant epoll_bits[] = {
    {"EPOLL_CLOEXEC", 02000000},
};
inline constexpr Constant eventfd_bits[] = {
    {"EFD_SEMAPHORE", 1}, {"EFD_CLOEXEC", 02000000}, {"EFD_NONBLOCK", 04000},
};
inline constexpr Constant random_bits[] = {
    {"GRND_NONBLOCK", 1}, {"GRND_RANDOM", 2}, {"GRND_INSECURE", 4},
};
inline constexpr Constant clocks[] = {
    {"CLOCK_REALTIME", 0, all}, {"CLOCK_MONOTONIC", 1, all}, {"CLOCK_PROCESS_CPUTIME_ID", 2, all},
    {"CLOCK_THREAD_CPUTIME_ID", 3, all}, {"CLOCK_MONOTONIC_RAW", 4, all}, {"CLOCK_REALTIME_COARSE", 5, all},
    {"CLOCK_MONOTONIC_COARSE", 6, all}, {"CLOCK_BOOTTIME", 7, all}, {"CLOCK_REALTIME_ALARM", 8, all},
    {"CLOCK_BOOTTIME_ALARM", 9, all}, {"CLOCK_TAI", 11, all},
};
inline constexpr Constant resources[] = {
    {"RLIMIT_CPU", 0, all}, {"RLIMIT_FSIZE", 1, all}, {"RLIMIT_DATA", 2, all}, {"RLIMIT_STACK", 3, all},
    {"RLIMIT_CORE", 4, all}, {"RLIMIT_RSS", 5, all}, {"RLIMIT_NPROC", 6, all}, {"RLIMIT_NOFILE", 7, all},
    {"RLIMIT_MEMLOCK", 8, all}, {"RLIMIT_AS", 9, all}, {"RLIMIT_LOCKS", 10, all},
    {"RLIMIT_SIGPENDING", 11, all}, {"RLIMIT_MSGQUEUE", 12, all}, {"RLIMIT_NICE", 13, all},
    {"RLIMIT_RTPRIO", 14, all}, {"RLIMIT_RTTIME", 15, all},
};
// clang-format on

using kernel_abi::Argument;

struct OfKind {
    Argument kind;
    std::span<const Constant> first;
    std::span<const Constant> second;
};

inline constexpr OfKind by_kind[] = {
    {Argument::open_flags, access_modes, open_bits},
    {Argument::fd_flags, open_bits},
    {Argument::at_flags, at_bits},
    {Argument::unlink_flags, unlink_bits},
    {Argument::access_at_flags, access_at_bits},
    {Argument::statx_flags, statx_modes, at_bits},
    {Argument::access_mode, access_bits},
    {Argument::rename_flags, rename_bits},
    {Argument::close_range_flags, close_range_bits},
    {Argument::fcntl_command, fcntl_commands},
    {Argument::fcntl_argument, descriptor_bits},
    {Argument::ioctl_command, ioctl_commands},
    {Argument::lock_operation, lock_bits},
    {Argument::whence, whences},
    {Argument::file_advice, file_advices},
    {Argument::allocate_flags, allocate_bits},
    {Argument::protection, protection_bits},
    {Argument::map_flags, map_bits},
    {Argument::remap_flags, remap_bits},
    {Argument::sync_flags, sync_bits},
    {Argument::memory_advice, memory_advices},
    {Argument::memfd_flags, memfd_bits},
    {Argument::family, families},
    {Argument::socket_type, socket_types, socket_bits},
    {Argument::socket_flags, socket_bits},
    {Argument::socket_level, socket_levels},
    {Argument::message_flags, message_bits},
    {Argument::shutdown_how, shutdowns},
    {Argument::clone_flags, clone_bits},
    {Argument::wait_flags, wait_bits},
    {Argument::signal, signals},
    {Argument::mask_how, mask_hows},
    {Argument::futex_operation, futex_operations},
    {Argument::epoll_operation, epoll_operations},
    {Argument::epoll_flags, epoll_bits},
    {Argument::eventfd_flags, eventfd_bits},
    {Argument::random_flags, random_bits},
    {Argument::clock, clocks},
    {Argument::resource, resources},
};

}  // namespace braid::output::constants
