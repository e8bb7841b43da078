#include <dirent.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "ticks.h"

static void* emit_beside_forks(void* writer) {
    emit_and_report((unsigned)(unsigned long)writer, 0, 50000);
    return NULL;
}

static void wait_for_success(pid_t child) {
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void fork_children(pid_t (*make_child)(void)) {
    const pthread_t busy = start_thread(emit_beside_forks, 1);
    for (unsigned child = 0; child < 20; ++child) {
        emit_and_report(0, child * 10, 10);
        const pid_t id = make_child();
        if (id == 0) {
            emit_and_report(100 + child, 0, 300);
            _exit(0);
        }
        wait_for_success(id);
    }
    pthread_join(busy, NULL);
}

static pid_t clone_directly(void) {
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

static void forks(char** arguments) {
    fork_children(arguments[0] ? clone_directly : fork);
}

static void daemonise(char** arguments) {
    (void)arguments;
    emit_and_report(0, 0, 100);
    REQUIRE(daemon(0, 1) == 0);
    usleep(200000);
    emit_and_report(0, 100, 20000);
}

static void ticks(char** arguments) {
    emit_and_report((unsigned)atoi(arguments[0]), 0, (unsigned)atoi(arguments[1]));
}

static void execute_again(char** arguments) {
    emit_and_report(0, 0, 100);
    if (arguments[0]) {
        REQUIRE(setgid(65534) == 0 && setuid(65534) == 0);
        emit_and_report(0, 100, 20000);
    }
    execl("/proc/self/exe", "scenarios", "ticks", "1", "20000", (char*)NULL);
    REQUIRE(!"exec");
}

static void execute_often(char** arguments) {
    char next[16];
    const unsigned round = (unsigned)atoi(arguments[0]);
    emit_and_report(0, round, 1);
    snprintf(next, sizeof next, "%u", round + 1);
    if (round < 299) execl("/proc/self/exe", "scenarios", "execs", next, (char*)NULL);
}

/* Each child ends without a word, and may have no /proc. */
static void fork_often(char** arguments) {
    if (arguments[0]) REQUIRE(chroot(arguments[0]) == 0);
    for (unsigned child = 0; child < 300; ++child) {
        const pid_t id = fork();
        if (id == 0) {
            emit_and_report(child, 0, 1);
            _exit(0);
        }
        wait_for_success(id);
    }
}

static void* emit_first_in_vfork_child(void* unused) {
    if (vfork() == 0) { /* NOLINT(bugprone-unsafe-functions) */
        emit(0, 0, 1);
        _exit(0);
    }
    wait(NULL);
    for (unsigned sequence = 1; sequence < 30; ++sequence) {
        usleep(10000);
        emit(0, sequence, 1);
    }
    report("emitted", 30);
    return unused;
}

static void virtual_fork(char** arguments) {
    (void)arguments;
    pthread_join(start_thread(emit_first_in_vfork_child, 0), NULL);
}

static void close_descriptors(char** arguments) {
    (void)arguments;
    emit_and_report(0, 0, 100);
    for (int descriptor = 3; descriptor < 1024; ++descriptor) {
        close(descriptor);
    }
    clearenv();
    REQUIRE(chdir("/") == 0);
    emit_and_report(0, 100, 50000);
}

static void die(char** arguments) {
    emit_and_report(0, 0, (unsigned)atoi(arguments[0]));
    raise(SIGKILL);
}

static unsigned long count_entries(const char* path) {
    DIR* folder = opendir(path);
    unsigned long count = 0;
    REQUIRE(folder);
    while (readdir(folder)) {
        ++count;
    }
    closedir(folder);
    return count - 2;
}

static void show_footprint(char** arguments) {
    (void)arguments;
    emit(0, 0, 10);
    report("threads", count_entries("/proc/self/task"));
    report("descriptors", count_entries("/proc/self/fd") - 1);
}

static void alternate(char** arguments) {
    (void)arguments;
    for (unsigned round = 0; round < 2000; ++round) {
        BRAID_TRACE(test, tick, 0, round);
        syscall(SYS_getppid);
        BRAID_TRACE(test, tick, 1, round);
    }
}

/* Obeys a file of commands as it grows: `t` for 1,000 events, `s` for a snapshot, `q` to quit. */
static void serve(char** arguments) {
    FILE* commands = fopen(arguments[0], "re");
    REQUIRE(commands);
    emit(9, 0, 1);
    report("ready", (unsigned long)getpid());
    for (unsigned batch = 0, idle = 0; idle < 60000;) {
        const int command = fgetc(commands);
        if (command == 'q') break;
        if (command == 's') BRAID_SNAPSHOT();
        if (command == 't') {
            BRAID_SCOPE("batch");
            emit(0, 1000 * batch++, 1000);
        }
        if (command != EOF) report("done", batch);
        if (command == EOF && ++idle) usleep(1000);
        clearerr(commands);
    }
    fclose(commands);
}

const struct scenario process_scenarios[] = {
    {"ticks", ticks}, {"execs", execute_often},      {"forks", fork_often},    {"vfork", virtual_fork},
    {"fork", forks},  {"daemon", daemonise},         {"exec", execute_again},  {"close", close_descriptors},
    {"die", die},     {"footprint", show_footprint}, {"alternate", alternate}, {"serve", serve},
    {NULL, NULL}};
