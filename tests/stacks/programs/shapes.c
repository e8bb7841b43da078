/* Spends a tenth of a second in each of the places that its arguments name. */

#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa))

static volatile unsigned long sink;
static volatile sig_atomic_t is_handled;

#define FOR_A_WHILE                                                         \
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) \
        for (int round = 0; round < 20000; ++round)

FUNCTION void spin(void) {
    FOR_A_WHILE++ sink;
}

FUNCTION void handle(int number) {
    spin();
    is_handled = number;
}

FUNCTION void interrupted(void) {
    signal(SIGALRM, handle);
    ualarm(50000, 0);
    while (!is_handled) {
    }
}

FUNCTION void through_plt(void) {
    const char* volatile text = "";
    FOR_A_WHILE sink += strlen(text);
}

FUNCTION void through_vdso(void) {
    struct timespec now;
    FOR_A_WHILE clock_gettime(CLOCK_MONOTONIC, &now);
}

FUNCTION void forking(void) {
    if (fork() == 0) {
        spin();
        _exit(0);
    }
    wait(0);
}

FUNCTION void* in_thread(void* unused) {
    spin();
    return unused;
}

FUNCTION void threading(void) {
    pthread_t thread;
    pthread_create(&thread, 0, in_thread, 0);
    pthread_join(thread, 0);
}

FUNCTION void spawning(void) {
    char* arguments[] = {"/nowhere", 0};
    pid_t child;
    for (int round = 0; round < 1500; ++round) {
        posix_spawn(&child, arguments[0], 0, 0, arguments, 0);
    }
}

/* Generated code that sets up a frame record, and calls its argument. */
FUNCTION void generating(void) {
#if defined __x86_64__
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#else
    static const unsigned code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#endif
    char* page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    mprotect(page, 4096, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(page, page + sizeof code);
    ((void (*)(void (*)(void)))page)(spin);
    ++sink;
}

FUNCTION void keep(char* bytes, size_t size) {
    for (size_t place = 0; place < size; ++place) {
        bytes[place] = (char)("rdbqds-vnqc"[place % 11] + 1);
    }
}

FUNCTION void realigning(size_t size) {
    _Alignas(128) char aligned[128];
    char varying[size];
    keep(aligned, sizeof aligned);
    keep(varying, size);
    spin();
    ++sink;
}

FUNCTION void descend(int depth) {
    depth ? descend(depth - 1) : spin();
    ++sink;
}

FUNCTION void with_large_frame(void) {
    char bytes[100000];
    keep(bytes, sizeof bytes);
    spin();
    ++sink;
}

FUNCTION __attribute__((noreturn)) void leave(void) {
    spin();
    exit(0);
}

FUNCTION void ends_in_call(void) {
    leave();
}

FUNCTION void never_called(void) {
    sink = 0;
}

int main(int count, char** arguments) {
    for (int index = 1; index < count; ++index) {
        const char* place = arguments[index];
        if (!strcmp(place, "signal")) interrupted();
        if (!strcmp(place, "plt")) through_plt();
        if (!strcmp(place, "vdso")) through_vdso();
        if (!strcmp(place, "fork")) forking();
        if (!strcmp(place, "thread")) threading();
        if (!strcmp(place, "spawn")) spawning();
        if (!strcmp(place, "generated")) generating();
        if (!strcmp(place, "realigned")) realigning((size_t)count * 100);
        if (!strcmp(place, "deep")) descend(300);
        if (!strcmp(place, "large")) with_large_frame();
        if (!strcmp(place, "end")) ends_in_call();
        if (!strcmp(place, "exec")) execv(arguments[0], (char*[]){arguments[0], "end", 0});
    }
}
