/* A processor without a port. The empty name makes braid use clock_gettime instead. */
#ifndef BRAID_PORTS_GENERIC_H
#define BRAID_PORTS_GENERIC_H

#define BRAID_COUNTER_NAME ""

BRAID_INLINE_ uint64_t braid_counter_read(void) {
    return 0;
}

BRAID_INLINE_ uint64_t braid_counter_frequency(void) {
    return 0;
}

#endif
