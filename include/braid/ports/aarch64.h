/* The generic timer's virtual count. */
#ifndef BRAID_PORTS_AARCH64_H
#define BRAID_PORTS_AARCH64_H

#define BRAID_COUNTER_NAME "generic_timer"

BRAID_INLINE_ uint64_t braid_counter_read(void) {
    uint64_t value;
    /* Without the barrier, the read may happen before earlier instructions. */
    __asm__ __volatile__("isb\n\tmrs %0, cntvct_el0" : "=r"(value));
    return value;
}

BRAID_INLINE_ uint64_t braid_counter_frequency(void) {
    uint64_t value;
    __asm__ __volatile__("mrs %0, cntfrq_el0" : "=r"(value));
    return value;
}

#endif
