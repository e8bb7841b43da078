// Uses files in the ways that a follower of descriptors can get wrong. `file-user SCENARIO FOLDER`.

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <braid/trace.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static char bytes[4096];
static char** arguments;

static int must(long result) {
    if (result >= 0) return (int)result;
    perror("file-user");
    exit(1);
}

static int create(const char* path, int flags) {
    return must(open(path, O_RDWR | O_CREAT | flags, 0644));
}

static void put(int file, size_t count) {
    must(write(file, bytes, count));
}

/// Gives `number` to a pipe, which no call shows in its registers.
static void put_into_pipe_at(int number) {
    int ends[2];
    do {
        must(pipe(ends));
    } while (ends[1] < number);
    put(ends[1], 1000);
    if (ends[0] == number) must(read(number, bytes, 1000));
}

static void* open_for_main_thread(void* file) {
    *(int*)file = create("thread", 0);
    return NULL;
}

static void* keep_own_table(void* file) {
    must(unshare(CLONE_FILES));
    must(dup2(create("unshared", 0), *(int*)file));
    put(*(int*)file, 6);
    return NULL;
}

static void* execute(void* unused) {
    must(execl(arguments[0], arguments[0], "after-exec", ".", NULL));
    return unused;
}

static void in_thread(void* (*function)(void*), void* argument) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, argument) != 0) exit(1);
    pthread_join(thread, NULL);
}

static void use_descriptors(void) {
    const int first = create("duplicated", 0);
    const int second = must(dup(first));
    must(dup2(first, 40));
    must(dup3(first, 41, 0));
    const int third = must(fcntl(first, F_DUPFD, 42));
    close(first);
    put(second, 1);
    put(40, 2);
    put(41, 4);
    put(third, 8);
    must(dup2(create("replacement", 0), 40));
    put(40, 3);

    int shared = -1;
    in_thread(open_for_main_thread, &shared);
    in_thread(keep_own_table, &shared);
    put(shared, 5);

    const int inherited = create("inherited", 0);
    if (must(fork()) == 0) {
        put(inherited, 7);
        must(dup2(create("child", 0), inherited));
        put(inherited, 9);
        _exit(0);
    }
    wait(NULL);
    put(inherited, 10);

    must(mkdir("inner", 0755));
    const int inner = must(open("inner", O_RDONLY | O_DIRECTORY));
    put(must(openat(inner, "./at", O_WRONLY | O_CREAT, 0644)), 11);
    must(chdir("inner"));
    put(create("entered", 0), 12);
    must(chdir(arguments[2]));
    must(fchdir(inner));
    put(create("entered", O_APPEND), 1);
    must(chdir(arguments[2]));

    const int source = must(open("inherited", O_RDONLY));
    must(sendfile(create("copy", 0), source, NULL, 14));
    if (open("missing", O_RDONLY) >= 0 || write(source, bytes, 1) >= 0) exit(1);

    const int closed = create("closed", 0);
    must(syscall(SYS_close_range, closed, closed, 0));
    put_into_pipe_at(closed);

    must(dup2(create("kept", 0), 50));
    must(dup3(create("lost", 0), 51, O_CLOEXEC));
    must(dup3(51, 52, 0));
    must(fcntl(52, F_SETFD, FD_CLOEXEC));
    must(fcntl(51, F_DUPFD_CLOEXEC, 53));
    must(dup2(51, 54));
    must(ioctl(54, FIOCLEX));
    must(dup2(51, 55));
    must(syscall(SYS_close_range, 55, 55, CLOSE_RANGE_CLOEXEC));
    must(dup3(50, 56, O_CLOEXEC));
    must(fcntl(56, F_SETFD, 0));
    in_thread(execute, NULL);
}

static void after_exec(void) {
    put(50, 15);
    put(56, 1);
    for (int number = 51; number <= 55; ++number) {
        if (write(number, bytes, 1) >= 0) exit(1);
    }
}

static void talk(const struct sockaddr* address, socklen_t size, size_t count) {
    struct sockaddr_storage bound;
    socklen_t bound_size = sizeof bound;
    const int listener = must(socket(address->sa_family, SOCK_STREAM, 0));
    const int client = must(socket(address->sa_family, SOCK_STREAM, 0));
    must(bind(listener, address, size));
    must(listen(listener, 1));
    must(getsockname(listener, (struct sockaddr*)&bound, &bound_size));
    must(connect(client, (struct sockaddr*)&bound, bound_size));
    const int server = must(accept(listener, NULL, NULL));
    must(send(client, bytes, count, MSG_NOSIGNAL));
    must(recv(server, bytes, count, MSG_WAITALL));
    if (address->sa_family == AF_INET) printf("port %d\n", ntohs(((struct sockaddr_in*)&bound)->sin_port));
}

static void use_sockets(void) {
    const struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const struct sockaddr_un local = {AF_UNIX, "door"};
    talk((const struct sockaddr*)&loopback, sizeof loopback, 101);
    talk((const struct sockaddr*)&local, sizeof local, 102);
    int ends[2];
    struct stat status;
    must(pipe(ends));
    put(ends[1], 103);
    must(read(ends[0], bytes, 103));
    must(fstat(ends[0], &status));
    printf("pipe %lu\n", (unsigned long)status.st_ino);
    put(must(memfd_create("scratch", 0)), 104);
}

/// The ports are its own, and nothing listens on the TCP one.
static void address_strangers(void) {
    for (int type = SOCK_STREAM; type <= SOCK_DGRAM; ++type) {
        struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        struct sockaddr* const address = (struct sockaddr*)&own;
        socklen_t size = sizeof own;
        const int holder = must(socket(AF_INET, type, 0));
        const int client = must(socket(AF_INET, type, 0));
        must(bind(holder, address, size));
        must(getsockname(holder, address, &size));
        printf("%s %d\n", type == SOCK_STREAM ? "tcp" : "udp", ntohs(own.sin_port));
        if (type == SOCK_DGRAM) must(sendto(client, bytes, 1, 0, address, size));
        if (type == SOCK_STREAM && connect(client, address, size) == 0) exit(1);
    }
    const struct sockaddr_un absent = {AF_UNIX, "nobody\0hunter2"};
    if (connect(must(socket(AF_UNIX, SOCK_STREAM, 0)), (const struct sockaddr*)&absent, sizeof absent) == 0)
        exit(1);
}

static void* answer_late(void* file) {
    usleep(100000);
    put(*(int*)file, 1);
    return NULL;
}

static void wait_in_span(void) {
    must(mkfifo("queue", 0644));
    int queue = must(open("queue", O_RDWR));
    pthread_t thread;
    BRAID_SCOPE("fetch");
    if (pthread_create(&thread, NULL, answer_late, &queue) != 0) exit(1);
    must(read(queue, bytes, 1));
}

/// The path lies in a page that the program has not touched.
static void open_from_absent_page(void) {
    const int file = create("holder", 0);
    must(write(file, "untouched", 10));
    const char* path = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 0);
    must(access(path, F_OK) == 0 ? -1 : 0);
    must(pwrite(file, "/bin/true", 10, 0));
    path = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 0);
    must(syscall(SYS_execve, path, arguments, environ));
}

/// Each file is named after the bytes that it gets. The recorder is stopped for long enough to lose events.
static void outrun_recorder(void) {
    // A gap lasts until the next record on the processor that lost some.
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(must(sched_getcpu()), &one);
    must(sched_setaffinity(0, sizeof one, &one));
    must(dup2(create("1", 0), 40));
    put(40, 1);
    must(kill(getppid(), SIGSTOP));
    for (int round = 0; round < 40000; ++round) {
        getppid();
    }
    must(dup2(create("2", 0), 40));
    must(kill(getppid(), SIGCONT));
    // However late the recorder wakes, this goes on for longer than the kernel takes to repeat a note.
    for (int round = 0; round < 100; round += access("caught-up", F_OK) == 0) {
        put(40, 2);
        usleep(10000);
    }
    char path[4096];
    snprintf(path, sizeof path, "%s/3", arguments[2]);
    put(create(path, 0), 3);
}

static void rename_folders(void) {
    must(mkdir("old", 0755));
    must(mkdir("old/inner", 0755));
    const int file = create("old/inner/log", 0);
    put(file, 1);
    must(rename("old", "new"));
    put(file, 2);
    must(rename("new", "newer"));
    put(file, 4);
}

static void* write_until_told(void* file) {
    put(*(int*)file, 1);
    while (access("go", F_OK) != 0) {
        usleep(1000);
    }
    put(*(int*)file, 21);
    return NULL;
}

static void spread_secret(void) {
    const char* secret = getenv("SECRET");
    const size_t size = strlen(secret);
    char* const text = strcpy(bytes, secret);
    const int file = create("plain", 0);
    int ends[2];
    must(write(file, text, size));
    must(pwrite(file, text, size, 0));
    must(writev(file, &(struct iovec){text, size}, 1));
    must(pread(file, text, size, 0));
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    must(send(ends[0], text, size, 0));
    must(recv(ends[1], text, size, 0));
    syscall(SYS_setxattr, "plain", "user.note", text, size, 0);
    must(execl("/bin/true", "true", NULL));
}

/// Each call has the secret wherever it does not look, as after a short `memcpy`.
static void leave_secret_in_registers(void) {
    unsigned long left = 0;
    memcpy(&left, getenv("SECRET"), sizeof left);
    const unsigned long high = left << 16 << 16;
    int word = 0;
    const int file = must(syscall(SYS_openat, AT_FDCWD, ".", O_RDONLY, left, left, left));
    syscall(SYS_getppid, left, left, left, left, left, left);
    syscall(1000, left, left, left, left, left, left);
    must(syscall(SYS_fcntl, high | (unsigned)file, F_GETFL, left, left, left, left));
    must(syscall(SYS_fcntl, file, F_DUPFD, high | 77, left, left, left));
    must(syscall(SYS_ioctl, file, FIOCLEX, left, left, left, left));
    must(syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 78, left, left, left));
    must(syscall(SYS_futex, &word, FUTEX_WAKE_BITSET, 1, left, left, 79));
    must(syscall(SYS_prctl, PR_GET_DUMPABLE, left, left, left, left, left));
    must(syscall(SYS_prctl, PR_SET_TIMERSLACK, 80L, left, left, left, left));
    void* const page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    syscall(SYS_mremap, page, 4096L, 4096L, 0L, left, left);
    if (must(syscall(SYS_clone, (long)SIGCHLD, NULL, left, left, left, left)) == 0) _exit(0);
    wait(NULL);
    must(syscall(SYS_close, high | 77, left, left, left, left, left));
}

/// Runs the rest of the arguments as on a machine that forbids BPF.
static void run_without_bpf(void) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_bpf, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code}));
    must(execvp(arguments[3], &arguments[3]));
}

int main(int count, char** given) {
    if (count < 3) return 2;
    arguments = given;
    const char* scenario = given[1];
    must(chdir(given[2]));
    if (strcmp(scenario, "descriptors") == 0) use_descriptors();
    if (strcmp(scenario, "after-exec") == 0) after_exec();
    if (strcmp(scenario, "sockets") == 0) use_sockets();
    if (strcmp(scenario, "span") == 0) wait_in_span();
    if (strcmp(scenario, "absent") == 0) open_from_absent_page();
    if (strcmp(scenario, "outrun") == 0) outrun_recorder();
    if (strcmp(scenario, "attached") == 0) in_thread(write_until_told, &(int){create("early", 0)});
    if (strcmp(scenario, "secret") == 0) spread_secret();
    if (strcmp(scenario, "registers") == 0) leave_secret_in_registers();
    if (strcmp(scenario, "renamed") == 0) rename_folders();
    if (strcmp(scenario, "strangers") == 0) address_strangers();
    if (strcmp(scenario, "without-bpf") == 0) run_without_bpf();
    fflush(stdout);
    // A leak checker would make calls of its own.
    _exit(0);
}
