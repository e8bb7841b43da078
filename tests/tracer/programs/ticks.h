/* What the scenario programs share. Each writer numbers its events from 0, and each process prints how many
 * it emitted, so that a test can tell that none is missing, repeated or out of order. */
#ifndef TICKS_H
#define TICKS_H

#include <braid/trace.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

BRAID_EVENT(test, tick, (u32, writer), (u32, sequence));

#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), _exit(99)))

static inline void emit(unsigned writer, unsigned first, unsigned count) {
    for (unsigned sequence = first; sequence < first + count; ++sequence) {
        BRAID_TRACE(test, tick, writer, sequence);
    }
}

static inline void report(const char* what, unsigned long number) {
    char line[64];
    const int length = snprintf(line, sizeof line, "%s %lu\n", what, number);
    REQUIRE(write(STDOUT_FILENO, line, (size_t)length) == length);
}

static inline void emit_and_report(unsigned writer, unsigned first, unsigned count) {
    emit(writer, first, count);
    report("emitted", count);
}

static inline pthread_t start_thread(void* (*work)(void*), unsigned long number) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 18);
    REQUIRE(pthread_create(&thread, &attributes, work, (void*)number) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

static inline void on_signal(int number, void (*handler)(int)) {
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART | SA_ONSTACK;
    REQUIRE(sigaction(number, &action, NULL) == 0);
}

struct scenario {
    const char* name;
    void (*run)(char** arguments);
};

/* Each list ends with an empty entry. */
extern const struct scenario process_scenarios[], thread_scenarios[], signal_scenarios[], value_scenarios[],
    pool_scenarios[], library_scenarios[];

#endif
