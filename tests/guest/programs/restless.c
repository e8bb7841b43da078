/* Makes a known number of calls while it does what is hard on a trace.
 *
 * usage: restless signals COUNT     calls `leaf` under a stream of signals
 *        restless realtime COUNT    calls `leaf` on each of two real-time threads
 *        restless reload COUNT      loads first.so and second.so in turn, at one address, and runs each
 *
 * With LEAF defined as a name, it is one of those libraries. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#ifndef LEAF
#define LEAF leaf
#define IS_PROGRAM
#endif

static volatile unsigned sink;
static long count = 1000;

__attribute__((noinline)) static void LEAF(void) {
    sink = sink + 1;
}

static void (*volatile chosen)(void) = LEAF;

__attribute__((visibility("default"))) void* run(void* unused) {
    for (long number = 0; number < count; ++number) {
        chosen();
    }
    return unused;
}

#ifdef IS_PROGRAM
static void on_alarm(int number) {
    sink = number;
}

int main(int argument_count, char** arguments) {
    if (argument_count != 3) return 2;
    count = strtol(arguments[2], NULL, 10);
    if (strcmp(arguments[1], "signals") == 0) {
        signal(SIGALRM, on_alarm);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
        run(NULL);
    } else if (strcmp(arguments[1], "realtime") == 0) {
        pthread_t other = 0;
        if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){50}) != 0) return 1;
        pthread_create(&other, NULL, run, NULL);
        run(NULL);
        pthread_join(other, NULL);
    }
    for (long turn = 0; strcmp(arguments[1], "reload") == 0 && turn < count; ++turn) {
        void* library = dlopen(turn % 2 ? "/job/second.so" : "/job/first.so", RTLD_NOW);
        ((void* (*)(void*))dlsym(library, "run"))(NULL);
        dlclose(library);
    }
    return 0;
}
#endif
