/* The time-stamp counter. No register gives its frequency on every processor, so it is measured. */
#ifndef BRAID_PORTS_X86_H
#define BRAID_PORTS_X86_H

#define BRAID_COUNTER_NAME "tsc"
#define BRAID_COUNTER_CLOCKSOURCE "tsc"

/* Unless told the model, compilers fetch for reading, which gains nothing. */
#ifdef __x86_64__
#define BRAID_PREFETCH_FOR_WRITE(address) __asm__("prefetchw {(%0)|[%0]}" : : "r"(address))
#endif

BRAID_INLINE_ uint64_t braid_counter_read(void) {
    return __builtin_ia32_rdtsc();
}

BRAID_INLINE_ uint64_t braid_counter_frequency(void) {
    return 0;
}

#endif
