/* A shared library. */
#include "counted.h"

#include <stdio.h>

static struct counter* counters[64];
static unsigned counter_count;

void count_call(struct counter* counter) {
    if (__atomic_fetch_add(&counter->calls, 1, __ATOMIC_RELAXED) == 0)
        counters[__atomic_fetch_add(&counter_count, 1, __ATOMIC_RELAXED)] = counter;
}

KEPT static unsigned mix(unsigned sum, char letter) {
    COUNT();
    return sum * 31 + (unsigned char)letter;
}

unsigned checksum(const char* text) {
    COUNT();
    unsigned sum = 0;
    while (*text) {
        sum = mix(sum, *text++);
    }
    return sum;
}

__attribute__((destructor)) static void report(void) {
    for (unsigned index = 0; index < counter_count; ++index) {
        printf("%s %u\n", counters[index]->function, counters[index]->calls);
    }
}
