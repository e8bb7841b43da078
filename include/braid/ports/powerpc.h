/* The time base, on 32-bit and 64-bit PowerPC. */
#ifndef BRAID_PORTS_POWERPC_H
#define BRAID_PORTS_POWERPC_H

#define BRAID_COUNTER_NAME "timebase"
#define BRAID_COUNTER_FREQUENCY_IN_CPUINFO "timebase"

BRAID_INLINE_ uint64_t braid_counter_read(void) {
#ifdef __clang__
    return __builtin_readcyclecounter();
#else
    return __builtin_ppc_get_timebase();
#endif
}

BRAID_INLINE_ uint64_t braid_counter_frequency(void) {
    return 0;
}

#endif
