/* usage: call-cost COUNT. Built with -finstrument-functions. Prints as event-cost does. */
#include <braid/detail/counter.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((no_instrument_function)) static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

__attribute__((noinline)) static void called(void) {
    __asm__ __volatile__("");
}

int main(int argument_count, char** arguments) {
    if (argument_count != 2) return 2;
    const long count = atol(arguments[1]);
    const double start = nanoseconds();
    for (long index = 0; index < count; ++index) {
        __asm__ __volatile__("" : : "r"(braid_counter_read()));
    }
    const double middle = nanoseconds();
    for (long index = 0; index < count; ++index) {
        called();
    }
    printf("result %f\nfloor %f\n", (nanoseconds() - middle) / (double)count,
           (middle - start) / (double)count);
    return 0;
}
