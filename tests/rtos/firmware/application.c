/* Tasks that wait and are preempted in code that they share. Each calls `mark`, where the stack pointer shows
   the test which one is running. */

#include "kernel.h"

enum { task_count = 4, stack_words = 256, last_tick = 30 };

unsigned stacks[task_count][stack_words] __attribute__((aligned(8)));
static struct task tasks[task_count];
struct task* current;
static volatile unsigned ticks, sink;

KEEP void finish(void) {
    register unsigned operation __asm__("r0") = 0x18, reason __asm__("r1") = 0x20026;
#if __ARM_ARCH_PROFILE == 'M'
    __asm__ volatile("bkpt 0xab" : : "r"(operation), "r"(reason));
#else
    __asm__ volatile("svc 0xab" : : "r"(operation), "r"(reason));
#endif
}

KEEP void choose_task(void) {
    static unsigned turn;
    current = 0;
    for (int tried = 0; tried < task_count && !current; ++tried) {
        turn = (turn + 1) % task_count;
        if (!tasks[turn].is_asleep) current = &tasks[turn];
    }
}

KEEP void count_tick(void) {
    if (++ticks == last_tick) finish();
    for (int index = 0; index < task_count; ++index) {
        tasks[index].is_asleep = 0;
    }
}

KEEP void z_thread_entry(void (*function)(void)) {
    function();
    finish();
    ++sink;
}

KEEP void mark(void) {
    ++sink;
}

KEEP void checksum(unsigned length) {
    for (unsigned index = 0; index < length; ++index) {
        sink += index;
    }
    mark();
    ++sink;
}

KEEP void delay(void) {
    current->is_asleep = 1;
    yield();
    mark();
    ++sink;
}

KEEP void receive(void) {
    delay();
    checksum(sink % 32);
    ++sink;
}

KEEP void sensor(void) {
    for (;;) {
        checksum(sink % 128);
        delay();
    }
}

KEEP void logger(void) {
    for (;;) {
        receive();
        checksum(3);
    }
}

KEEP void network(void) {
    for (;;) {
        receive();
        delay();
    }
}

KEEP void background(void) {
    for (;;) {
        checksum(20);
#ifdef IDLES_IN_SCHEDULER
        delay();
#else
        yield();
#endif
    }
}

KEEP int main(void) {
#ifdef TWINS
    void (*const functions[])(void) = {sensor, logger, logger, background};
#else
    void (*const functions[])(void) = {sensor, logger, network, background};
#endif
    for (int index = 0; index < task_count; ++index) {
        tasks[index].stack_pointer = prepare_stack(stacks[index] + stack_words, functions[index]);
    }
    choose_task();
    start_tasks();
    return 0;
}
