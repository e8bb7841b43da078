/* The generic timer's virtual count. It is optional in Armv7, and reading a missing one traps. */
#ifndef BRAID_PORTS_ARMV7_H
#define BRAID_PORTS_ARMV7_H

#define BRAID_COUNTER_NAME "generic_timer"

BRAID_INLINE_ uint64_t braid_counter_read(void) {
    uint64_t value;
    __asm__ __volatile__("isb\n\tmrrc p15, 1, %Q0, %R0, c14" : "=r"(value));
    return value;
}

BRAID_INLINE_ uint64_t braid_counter_frequency(void) {
    uint32_t value;
    __asm__ __volatile__("mrc p15, 0, %0, c14, c0, 0" : "=r"(value));
    return value;
}

#endif
