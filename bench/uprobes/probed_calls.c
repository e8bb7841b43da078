/* Calls one function many times, and prints the picoseconds of processor time that each call took. What a
 * probe costs depends on the instructions at a function's ends, so there are several. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static volatile long sink;

static long add_sink(long value) {
    return value + sink;
}

/* The compiler must save registers around it, as it does around most calls. */
static long (*volatile const helper)(long) = add_sink;

__attribute__((noinline)) long leaf(long value) {
    return value * 3 + 1;
}

__attribute__((noinline)) long checked(long value) {
    if (helper(value) < 0) abort();
    return value;
}

__attribute__((noinline)) long caller(long value) {
    return helper(value) + value;
}

int main(int count, char** arguments) {
    if (count != 3) return 2;
    long (*volatile const function)(long) = !strcmp(arguments[1], "leaf")      ? leaf
                                            : !strcmp(arguments[1], "checked") ? checked
                                                                               : caller;
    const long calls = strtol(arguments[2], NULL, 10);
    struct timespec begin;
    struct timespec end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &begin);
    for (long call = 0; call < calls; ++call) {
        function(call);
    }
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    printf("picoseconds %ld\n",
           ((end.tv_sec - begin.tv_sec) * 1000000000 + end.tv_nsec - begin.tv_nsec) * 1000 / calls);
    return 0;
}
