/* Makes a known number of calls, and fails if it sees a signal or a system call that fails.
 *
 * usage: busy calls COUNT       calls `leaf` without a pause
 *        busy threads COUNT     the same on each of four threads, which also wake each other
 *        busy sleepers COUNT    the same as `calls`, beside threads in calls that any signal would break
 *        busy late COUNT        the same as `threads`, once a byte comes on standard input
 *        busy write COUNT       calls `produce` for each byte that it writes
 *        busy read              calls `consume` for each byte that it reads, and copies it to its output */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

enum { thread_count = 4, block_size = 250 };

static volatile unsigned sink;
static long count;
static sem_t turns[thread_count];
static pthread_barrier_t begun;

static void check(int is_well, const char* what) {
    if (is_well) return;
    perror(what);
    _exit(9);
}

static void on_signal(int number) {
    check(number == 0, "a signal came");
}

KEPT static void leaf(long number) {
    if (number % 3 == 0) sink = sink + 1;
}

/* It follows `leaf` in the file, and so shows a filter that reaches too far. */
KEPT static void neighbour(void) {
    sink = 0;
}

/* Through a pointer, so that each call costs some trace. */
static void (*volatile chosen)(long) = leaf;

KEPT static void call_leaf(long times) {
    for (long number = 0; number < times; ++number) {
        chosen(number);
    }
    neighbour();
}

/* Each thread wakes the next and then sleeps, which makes one start just as another stops. */
static void* take_turns(void* turn) {
    const long own = (sem_t*)turn - turns;
    pthread_barrier_wait(&begun);
    for (long done = 0; done < count / 2; done += 1000) {
        check(sem_wait(turn) == 0, "sem_wait");
        call_leaf(1000);
        sem_post(&turns[(own + 1) % thread_count]);
    }
    call_leaf(count / 2);
    return NULL;
}

static void run_threads(int waits) {
    pthread_t threads[thread_count];
    pthread_barrier_init(&begun, NULL, thread_count + 1);
    for (int index = 0; index < thread_count; ++index) {
        sem_init(&turns[index], 0, index == 0);
        pthread_create(&threads[index], NULL, take_turns, &turns[index]);
    }
    char byte = 0;
    check(!waits || read(0, &byte, 1) == 1, "read");
    pthread_barrier_wait(&begun);
    for (int index = 0; index < thread_count; ++index) {
        pthread_join(threads[index], NULL);
    }
}

/* The kernel never restarts this call, even after a stop that has no handler. */
static void* sleep_in_epoll(void* unused) {
    struct epoll_event event;
    check(epoll_wait(epoll_create1(0), &event, 1, -1) >= 0, "epoll_wait");
    return unused;
}

KEPT static char produce(long number) {
    return (char)('a' + number % 26);
}

KEPT static void consume(char byte) {
    sink = sink + byte;
}

int main(int argument_count, char** arguments) {
    if (argument_count < 2) return 2;
    for (int number = 1; number < SIGRTMIN; ++number) {
        sigaction(number, &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
    const char* mode = arguments[1];
    count = argument_count > 2 ? strtol(arguments[2], NULL, 10) : 0;
    char block[block_size];
    pthread_t sleeper = 0;
    if (strcmp(mode, "sleepers") == 0) pthread_create(&sleeper, NULL, sleep_in_epoll, NULL);
    if (strcmp(mode, "calls") == 0 || sleeper) call_leaf(count);
    if (strcmp(mode, "threads") == 0 || strcmp(mode, "late") == 0) run_threads(mode[0] == 'l');
    for (long done = 0; strcmp(mode, "write") == 0 && done < count; done += block_size) {
        for (long index = 0; index < block_size; ++index) {
            block[index] = produce(done + index);
        }
        check(write(1, block, block_size) == block_size, "write");
    }
    for (ssize_t size = 0; strcmp(mode, "read") == 0 && (size = read(0, block, block_size)) != 0;) {
        check(size > 0, "read");
        for (ssize_t index = 0; index < size; ++index) {
            consume(block[index]);
        }
        check(write(1, block, size) == size, "write");
    }
    return 0;
}
