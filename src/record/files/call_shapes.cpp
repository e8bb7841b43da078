#include "record/files/call_shapes.hpp"

#include <map>

#include "base/scan.hpp"

namespace braid::record {
namespace {

/// Tracefs cannot stand in for this: it lacks the calls of 32-bit programs, and on some kernels all. Two more
/// letters are for 32 bits: `q` takes a pair of registers there, and `h` is used only there.
constexpr std::pair<std::string_view, std::string_view> calls_by_shape[] = {
    {"",
     "fork getegid geteuid getgid getpgrp getpid getppid gettid getuid inotify_init munlockall pause "
     "restart_syscall rt_sigreturn sched_yield setsid sgetmask sigreturn sync uprobe uretprobe vfork "
     "vhangup"},
    {"i",
     "alarm close dup epoll_create epoll_create1 eventfd exit exit_group fchdir fdatasync fsync getpgid "
     "getsid inotify_init1 iopl memfd_secret mlockall nice personality pkey_free sched_get_priority_max "
     "sched_get_priority_min sched_getscheduler setfsgid setfsuid setgid setuid ssetmask syncfs "
     "timer_delete timer_getoverrun umask userfaultfd"},
    {"l",
     "_sysctl acct adjtimex brk chdir chroot get_thread_area io_destroy mq_unlink oldolduname olduname "
     "pipe rmdir set_thread_area set_tid_address shmdt sigpending sigsuspend stime swapoff sysinfo time "
     "times umount uname unlink unshare uselib vm86old"},
    {"ii",
     "dup2 eventfd2 fanotify_init fchmod flock getpriority inotify_rm_watch ioprio_get kill "
     "landlock_restrict_self listen msgget pidfd_open process_mrelease setns setpgid setregid setreuid "
     "shutdown timerfd_create tkill"},
    {"il",
     "arch_prctl clock_adjtime clock_getres clock_gettime clock_settime fremovexattr fstat fstatfs "
     "ftruncate getgroups getitimer getrlimit getrusage io_setup io_uring_setup mq_notify oldfstat "
     "sched_getparam sched_rr_get_interval sched_setparam setgroups setrlimit signal socketcall "
     "timer_gettime timerfd_gettime ugetrlimit ustat"},
    {"iq", "ftruncate64"},
    {"li",
     "access chmod creat delete_module fsopen memfd_create mkdir pipe2 setdomainname sethostname swapon "
     "umount2"},
    {"ll",
     "capget capset clone3 getcpu getcwd gettimeofday link lremovexattr lstat mlock munlock munmap "
     "nanosleep oldlstat oldstat pivot_root pkey_alloc removexattr rename rt_sigpending rt_sigsuspend "
     "set_robust_list settimeofday sigaltstack stat statfs symlink truncate utime utimes vm86"},
    {"lq", "truncate64"},
    {"iii",
     "close_range dup3 fchown fsmount ioprio_set membarrier pidfd_getfd semget setpriority setresgid "
     "setresuid socket tgkill"},
    {"iil",
     "fcntl ioctl msgctl rt_sigqueueinfo sched_getaffinity sched_setaffinity sched_setscheduler seccomp "
     "shmctl"},
    {"ili",
     "bind bpf connect faccessat fchmodat finit_module fspick getdents getdents64 inotify_add_watch "
     "lseek mkdirat open_by_handle_at open_tree readdir recvmsg sched_setattr semop sendmsg shmat shmget "
     "syslog unlinkat waitpid"},
    {"ill",
     "accept flistxattr fstatfs64 futimesat get_robust_list getpeername getsockname modify_ldt "
     "mq_getsetattr read readv set_mempolicy setitimer sigaction signalfd sigprocmask sysfs timer_create "
     "write writev"},
    {"iql", "readahead"},
    {"lii", "chown lchown mknod open poll"},
    {"lil", "symlinkat"},
    {"lli",
     "getrandom ioperm landlock_create_ruleset lsm_list_modules madvise map_shadow_stack mlock2 msync "
     "readlink"},
    {"lll",
     "execve getresgid getresuid init_module io_cancel io_submit listxattr llistxattr mincore mprotect "
     "mseal riscv_flush_icache statfs64 swapcontext"},
    {"qll", "lookup_dcookie"},
    {"iiil", "epoll_ctl quotactl_fd reboot rt_tgsigqueueinfo semctl socketpair"},
    {"iili", "io_uring_register landlock_add_rule pidfd_send_signal tee"},
    {"iill", "clock_nanosleep prlimit64 sendfile timer_settime timerfd_settime"},
    {"iiqq", "arm_fadvise64_64 arm_sync_file_range fallocate sync_file_range2"},
    {"ilii", "epoll_wait faccessat2 fchmodat2 lsm_set_self_attr mknodat openat sched_getattr sendmmsg"},
    {"ilil", "quotactl removexattrat renameat semtimedop wait4"},
    {"illi",
     "accept4 cachestat fstatat64 lsm_get_self_attr msgsnd newfstatat readlinkat recv send signalfd4 "
     "utimensat vmsplice"},
    {"illl", "fgetxattr migrate_pages openat2 rt_sigaction rt_sigprocmask"},
    {"illq", "pread64 pwrite64"},
    {"iqli", "fadvise64"},
    {"iqqi", "fadvise64_64 sync_file_range"},
    {"liii", "futex_requeue rseq"},
    {"liil", "mq_open"},
    {"llii", "futex_wake"},
    {"llli", "listmount pkey_mprotect request_key statmount"},
    {"llll", "getxattr kexec_load lgetxattr ptrace rt_sigtimedwait set_mempolicy_home_node"},
    {"iiili", "setsockopt"},
    {"iiill", "getsockopt kcmp"},
    {"iilil", "waitid"},
    {"iilli", "fsconfig"},
    {"iilll", "kexec_file_load"},
    {"iiqil", "fanotify_mark"},
    {"iliii", "fchownat"},
    {"iliil", "recvmmsg statx"},
    {"ilili", "linkat move_mount renameat2"},
    {"ilill", "listxattrat mount_setattr open_tree_attr"},
    {"illii", "process_madvise"},
    {"illil", "mq_timedsend"},
    {"illlh", "preadv pwritev"},
    {"illli", "_llseek execveat file_getattr file_setattr fsetxattr msgrcv name_to_handle_at"},
    {"illll", "_newselect keyctl mq_timedreceive prctl select"},
    {"liiil", "perf_event_open"},
    {"liili", "futex_waitv"},
    {"lilll", "ppoll"},
    {"lllli", "add_key lsetxattr riscv_hwprobe setxattr"},
    {"lllll", "clone get_mempolicy io_getevents mount mremap remap_file_pages"},
    {"iiiill", "io_uring_enter"},
    {"iillll", "ipc"},
    {"iliill", "epoll_pwait"},
    {"ililli", "copy_file_range splice"},
    {"ililll", "epoll_pwait2 getxattrat setxattrat"},
    {"illili", "sendto"},
    {"illill", "recvfrom"},
    {"illlhi", "preadv2 pwritev2"},
    {"illlli", "move_pages"},
    {"illlll", "process_vm_readv process_vm_writev pselect6"},
    {"liilli", "futex"},
    {"lliiil", "mmap mmap2"},
    {"lllili", "futex_wait"},
    {"llllli", "mbind"},
    {"llllll", "io_pgetevents"},
};

#if defined(__x86_64__) || defined(__i386__)
/// These find their arguments in memory.
constexpr std::string_view indirect_32_bit_calls[] = {"mmap", "select"};
#else
constexpr std::string_view indirect_32_bit_calls[] = {""};
#endif

#if defined(__arm__) || defined(__powerpc__)
constexpr bool aligns_register_pairs = true;
#else
constexpr bool aligns_register_pairs = false;
#endif

std::optional<std::string_view> declared_shape(std::string_view call) {
    static const auto shapes = [] {
        std::map<std::string_view, std::string_view> all;
        for (auto [shape, names] : calls_by_shape) {
            while (!names.empty()) {
                all.emplace(take_until(names, ' '), shape);
            }
        }
        return all;
    }();
    auto found = shapes.find(call);
    if (found == shapes.end()) found = shapes.find(plain_call_name(call));
    return found == shapes.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::string_view plain_call_name(std::string_view call) {
    for (const std::string_view suffix : {"_time64", "64", "32"}) {
        if (call.ends_with(suffix)) return call.substr(0, call.size() - suffix.size());
    }
    return call;
}

std::optional<std::string> shape_of_call(std::string_view call, bool is_32_bit) {
    for (const std::string_view indirect : indirect_32_bit_calls) {
        if (is_32_bit && call == indirect) return "i";
    }
#ifdef __powerpc__
    if (call == "fadvise64_64") call = "arm_fadvise64_64";
#endif
    const auto declared = declared_shape(call);
    if (!declared) return std::nullopt;
    std::string shape;
    for (const char letter : *declared) {
        if (!is_32_bit) {
            shape += letter == 'q' ? 'l' : letter == 'h' ? '-' : letter;
        } else if (letter == 'q') {
            shape += aligns_register_pairs && shape.size() % 2 != 0 ? "-ii" : "ii";
        } else {
            shape += 'i';
        }
    }
    return shape;
}

}  // namespace braid::record
