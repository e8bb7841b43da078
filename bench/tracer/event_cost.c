/* usage: event-cost WORK COUNT. Prints `result VALUE`, and `floor VALUE` for the same loop with only a
 * counter read in it. */
#include <braid/detail/counter.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef WITH_LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "provider.h"
#define EVENT(index) lttng_ust_tracepoint(bench, pair, (uint32_t)(index), index)
#else
#include <braid/trace.h>
BRAID_EVENT(bench, pair, (u32, small), (u64, large));
#define EVENT(index) BRAID_TRACE(bench, pair, (uint32_t)(index), index)
#endif

static uint64_t count;

static double nanoseconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

#define DEFINE_LOOP(name, ...)                                        \
    __attribute__((noinline)) static double name(clockid_t clock) {   \
        const double start = nanoseconds_on(clock);                   \
        for (uint64_t index = 0, end = count; index < end; ++index) { \
            __VA_ARGS__;                                              \
        }                                                             \
        return (nanoseconds_on(clock) - start) / (double)count;       \
    }

DEFINE_LOOP(read_counter, __asm__ __volatile__("" : : "r"(braid_counter_read())))
DEFINE_LOOP(emit_events, EVENT(index))
#ifndef WITH_LTTNG
DEFINE_LOOP(emit_spans, BRAID_SCOPE("span"))
DEFINE_LOOP(emit_marks, BRAID_MARK("retry %d of %s", (int)index, "db"))
#endif

static int compare_ticks(const void* left, const void* right) {
    return (*(const uint32_t*)left > *(const uint32_t*)right) -
           (*(const uint32_t*)left < *(const uint32_t*)right);
}

/* Each figure includes the counter read that measures it. */
static double tail_latency(void) {
    uint32_t* ticks = malloc(count * sizeof *ticks);
    memset(ticks, 1, count * sizeof *ticks);
    const double start = nanoseconds_on(CLOCK_MONOTONIC);
    const uint64_t first = braid_counter_read();
    uint64_t before = first;
    for (uint64_t index = 0; index < count; ++index) {
        EVENT(index);
        const uint64_t after = braid_counter_read();
        ticks[index] = (uint32_t)(after - before);
        before = after;
    }
    const double tick = (nanoseconds_on(CLOCK_MONOTONIC) - start) / (double)(before - first);
    qsort(ticks, count, sizeof *ticks, compare_ticks);
    const uint32_t slow = ticks[count - count / 1000];
    const double result = tick * slow;
    free(ticks);
    return result;
}

/* Holds a rate a little above 20 million a second, and returns the millions per second that it reached. */
static double sustain(void) {
    const double start = nanoseconds_on(CLOCK_MONOTONIC);
    for (uint64_t index = 0; index < count; ++index) {
        EVENT(index);
        while (index % 1024 == 0 && nanoseconds_on(CLOCK_MONOTONIC) - start < (double)index * 49) {
        }
    }
    return 1e3 * (double)count / (nanoseconds_on(CLOCK_MONOTONIC) - start);
}

/* In the thread's own processor time, since the recorder needs a share of two cores too. */
static void* emit_on_thread(void* result) {
    *(double*)result = emit_events(CLOCK_THREAD_CPUTIME_ID);
    return NULL;
}

static double emit_on_threads(int threads) {
    pthread_t handles[2];
    double results[2] = {0, 0};
    for (int index = 0; index < threads; ++index) {
        pthread_create(&handles[index], NULL, emit_on_thread, &results[index]);
    }
    for (int index = 0; index < threads; ++index) {
        pthread_join(handles[index], NULL);
    }
    return (results[0] + results[1]) / threads;
}

static double measure(const char* work) {
    if (strcmp(work, "tail") == 0) return tail_latency();
    if (strcmp(work, "sustain") == 0) return sustain();
    if (strcmp(work, "one-thread") == 0) return emit_on_threads(1);
    if (strcmp(work, "two-threads") == 0) return emit_on_threads(2);
#ifndef WITH_LTTNG
    if (strcmp(work, "span") == 0) return emit_spans(CLOCK_MONOTONIC);
    if (strcmp(work, "mark") == 0) return emit_marks(CLOCK_MONOTONIC);
#endif
    return emit_events(CLOCK_MONOTONIC);
}

int main(int argument_count, char** arguments) {
    if (argument_count != 3) return 2;
    count = 5000000;
    const double floor = read_counter(CLOCK_MONOTONIC);
    count = strtoull(arguments[2], NULL, 10);
    printf("result %f\nfloor %f\n", measure(arguments[1]), floor);
    return 0;
}
