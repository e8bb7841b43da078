/* usage: timer FILE WRAPS. Plays a 32-bit down-counter at offset 8 of FILE, while threads and signal handlers
 * record. Each event carries the true count from just before it. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>

#include "tracer/programs/ticks.h"

BRAID_EVENT(test, reading, (u32, writer), (u64, before));

static uint32_t* timer;
/* Counts eighths of a wrap, so that 32 bits are enough to share it. */
static uint32_t eighths;
static int stopping;

static void read_clock(unsigned writer) {
    BRAID_TRACE(test, reading, writer, (uint64_t)__atomic_load_n(&eighths, __ATOMIC_SEQ_CST) << 29);
}

static void read_in_handler(int number) {
    static __thread unsigned handlers;
    (void)number;
    if (!handlers) handlers = (unsigned)gettid();
    read_clock(handlers);
}

static void* keep_reading(void* writer) {
    for (unsigned count = 1; !__atomic_load_n(&stopping, __ATOMIC_SEQ_CST); ++count) {
        read_clock((unsigned)(unsigned long)writer);
        if (count % 16 == 0) usleep(20);
    }
    return NULL;
}

static void set_timer(uint32_t upwards) {
    __atomic_store_n(timer, ~upwards, __ATOMIC_SEQ_CST);
}

int main(int count, char** arguments) {
    REQUIRE(count == 3);
    timer = (uint32_t*)mmap(NULL, 12, PROT_READ | PROT_WRITE, MAP_SHARED,
                            open(arguments[1], O_RDWR | O_CLOEXEC), 0) +
            2;
    const uint32_t wraps = (uint32_t)atoi(arguments[2]);
    read_clock(0);
    if (wraps == 0) {
        set_timer(0xFFFFFFF1);
        read_clock(0);
        set_timer(2);
        read_clock(0);
        return 0;
    }
    on_signal(SIGUSR1, read_in_handler);
    const pthread_t threads[] = {start_thread(keep_reading, 1), start_thread(keep_reading, 2)};
    for (uint32_t step = 1; step <= 8 * wraps; ++step) {
        set_timer(step << 29);
        __atomic_store_n(&eighths, step, __ATOMIC_SEQ_CST);
        /* This timer runs far faster than it claims, so the program has to be the heartbeat. */
        read_clock(0);
        pthread_kill(threads[step % 2], SIGUSR1);
        if (step % 8 == 0) usleep(20);
    }
    __atomic_store_n(&stopping, 1, __ATOMIC_SEQ_CST);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return 0;
}
