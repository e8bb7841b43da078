/* A function that starts with COUNT() reports how often it was called when the program ends. */
#ifndef COUNTED_H
#define COUNTED_H

#ifdef __cplusplus
extern "C" {
#endif

struct counter {
    const char* function;
    unsigned calls;
};

#pragma GCC visibility push(default)
void count_call(struct counter* counter);
unsigned checksum(const char* text);
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#define COUNT()                                    \
    static struct counter counter = {__func__, 0}; \
    count_call(&counter)

/* Keeps a function whole and under its own name. */
#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

#endif
