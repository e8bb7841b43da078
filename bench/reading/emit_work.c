// usage: emit-work requests|mixed|calls|busy COUNT THREADS [PROCESSES]
// The threads of each process write about COUNT events in all. The processes run one after another.

#include <braid/trace.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

BRAID_EVENT(bench, item, (u32, id), (u64, value));
BRAID_EVENT(bench, query, (u32, id), (str, table), (f64, cost));

static uint32_t events_per_thread;
static volatile uint32_t sink;

static void* serve_requests(void* unused) {
    for (uint32_t id = 0; id < events_per_thread / 5; ++id) {
        BRAID_SCOPE("request", (u32, id, id));
        {
            BRAID_SCOPE("work");
            BRAID_TRACE(bench, item, id, (uint64_t)id * 2654435761U);
        }
    }
    return unused;
}

static void* mix_kinds(void* unused) {
    static const char* const tables[] = {"orders", "customers", "stock_by_warehouse"};
    for (uint32_t id = 0; id < events_per_thread / 8; ++id) {
        const uint64_t job = (uint64_t)pthread_self() + id % 64;
        BRAID_BEGIN("job", job);
        BRAID_SCOPE("request", (u32, id, id), (str, table, tables[id % 3]));
        BRAID_TRACE(bench, query, id, tables[id % 3], id * 0.37);
        BRAID_TRACE(bench, item, id, job);
        BRAID_MARK("step %u of %s", id % 100, tables[id % 3]);
        BRAID_COUNTER("queue", id % 17);
        BRAID_END("job", job);
    }
    return unused;
}

// 64 functions, of which each calls another that `path` chooses.
#define EIGHT(M, n) M(n##0) M(n##1) M(n##2) M(n##3) M(n##4) M(n##5) M(n##6) M(n##7)
#define ALL(M) EIGHT(M, 0) EIGHT(M, 1) EIGHT(M, 2) EIGHT(M, 3) EIGHT(M, 4) EIGHT(M, 5) EIGHT(M, 6) EIGHT(M, 7)
#define DECLARE(n) static void step_##n(uint32_t path, uint32_t depth);
#define LIST(n) step_##n,
#define DEFINE(n)                                                           \
    static void step_##n(uint32_t path, uint32_t depth) {                   \
        if (depth > 1) steps[path % 64](path / (depth % 3 + 1), depth - 1); \
        sink += 0##n;                                                       \
    }
ALL(DECLARE)
static void (*const steps[])(uint32_t, uint32_t) = {ALL(LIST)};
ALL(DEFINE)

static void* make_calls(void* unused) {
    enum { depth = 6 };
    for (uint32_t round = 0; round < events_per_thread / 2 / depth; ++round) {
        step_00(round * 2654435761U >> 20, depth);
    }
    return unused;
}

/// For a sampler: COUNT is in milliseconds of processor time.
static void* keep_busy(void* unused) {
    for (struct timespec used = {0}; used.tv_sec * 1000 + used.tv_nsec / 1000000 < events_per_thread;) {
        for (uint32_t round = 0; round < 10000; ++round) {
            step_00(round * 2654435761U >> 20, 4 + round % 8);
        }
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    return unused;
}

static int run_threads(void* (*work)(void*), unsigned long count) {
    pthread_t* threads = calloc(count, sizeof *threads);
    unsigned long started = 0;
    while (threads && started < count && pthread_create(&threads[started], NULL, work, NULL) == 0) {
        ++started;
    }
    for (unsigned long index = 0; index < started; ++index) {
        pthread_join(threads[index], NULL);
    }
    free(threads);
    return started != count;
}

int main(int count, char** arguments) {
    if (count < 4) return 2;
    const unsigned long threads = strtoul(arguments[3], NULL, 10);
    const unsigned long processes = count > 4 ? strtoul(arguments[4], NULL, 10) : 1;
    if (threads == 0 || processes == 0) return 2;
    events_per_thread = (uint32_t)(strtoul(arguments[2], NULL, 10) / threads / processes);
    void* (*work)(void*) = strcmp(arguments[1], "requests") == 0 ? serve_requests
                           : strcmp(arguments[1], "mixed") == 0  ? mix_kinds
                           : strcmp(arguments[1], "calls") == 0  ? make_calls
                                                                 : keep_busy;
    for (unsigned long index = 1; index < processes; ++index) {
        if (fork() == 0) return run_threads(work, threads);
        wait(NULL);
    }
    return run_threads(work, threads);
}
