/* Recursion, function pointers, tail calls, a jump table, longjmp, a signal, a library and threads. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#include "counted.h"

static volatile unsigned sink;
static jmp_buf way_out;

KEPT static unsigned fibonacci(unsigned number) {
    COUNT();
    if (number < 2) return number;
    const unsigned sum = fibonacci(number - 1) + fibonacci(number - 2);
    sink = sum; /* Otherwise one of the calls becomes a loop. */
    return sum;
}

KEPT static int compare(const void* left, const void* right) {
    COUNT();
    return *(const int*)left - *(const int*)right;
}

KEPT static int is_odd(unsigned number);

KEPT static int is_even(unsigned number) {
    COUNT();
    return number == 0 ? 1 : is_odd(number - 1);
}

KEPT static int is_odd(unsigned number) {
    COUNT();
    return number == 0 ? 0 : is_even(number - 1);
}

KEPT static unsigned apply(unsigned (*function)(unsigned), unsigned number) {
    COUNT();
    return function(number);
}

KEPT static unsigned dispatch(unsigned choice) {
    COUNT();
    switch (choice % 8) {
        case 0:
            return checksum("a tail call through the PLT");
        case 1:
            return apply(fibonacci, 4);
        case 2:
            return is_even(choice);
        case 3:
            return sink * 3;
        case 4:
            return sink ^ 5;
        case 5:
            return sink + fibonacci(2);
        case 6:
            return sink >> 2;
        default:
            return 7;
    }
}

KEPT static void descend(unsigned depth) {
    COUNT();
    if (depth == 3) longjmp(way_out, 1);
    if (depth > 0) descend(depth - 1);
    sink = depth;
}

KEPT static void landed(void) {
    COUNT();
}

KEPT static void escape(void) {
    COUNT();
    if (setjmp(way_out) == 0) descend(9);
    landed();
    sink = 0;
}

KEPT static void on_signal(int number) {
    COUNT(); /* NOLINT(bugprone-signal-handler): it only uses atomics */
    sink = number;
}

KEPT static void* work(void* argument) {
    COUNT();
    for (unsigned choice = 0; choice < 40; ++choice) {
        sink = dispatch(choice);
    }
    sink = fibonacci(12);
    return argument;
}

int main(void) {
    int numbers[50];
    for (int index = 0; index < 50; ++index) {
        numbers[index] = index * 37 % 50;
    }
    qsort(numbers, 50, sizeof *numbers, compare);
    for (int round = 0; round < 3; ++round) {
        escape();
    }
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);

    pthread_t threads[3];
    for (int index = 0; index < 3; ++index) {
        pthread_create(&threads[index], NULL, work, NULL);
    }
    work(NULL);
    for (int index = 0; index < 3; ++index) {
        pthread_join(threads[index], NULL);
    }
    return 0;
}
