/* usage: busy-threads THREADS EVENTS. They share the events, and record them as fast as they can. */
#include <braid/trace.h>
#include <pthread.h>
#include <stdlib.h>

BRAID_EVENT(bench, pair, (u32, small), (u64, large));

static pthread_barrier_t start;
static uint64_t each;

static void* emit(void* unused) {
    pthread_barrier_wait(&start);
    for (uint64_t index = 0; index < each; ++index) {
        BRAID_TRACE(bench, pair, (uint32_t)index, index);
    }
    return unused;
}

int main(int argument_count, char** arguments) {
    enum { most_threads = 2000 };
    static pthread_t threads[most_threads];
    const int count = argument_count == 3 ? atoi(arguments[1]) : 0;
    if (count < 1 || count > most_threads) return 2;
    each = strtoull(arguments[2], NULL, 10) / (uint64_t)count;
    pthread_barrier_init(&start, NULL, (unsigned)count);
    for (int index = 0; index < count; ++index) {
        if (pthread_create(&threads[index], NULL, emit, NULL) != 0) return 1;
    }
    for (int index = 0; index < count; ++index) {
        pthread_join(threads[index], NULL);
    }
    return 0;
}
