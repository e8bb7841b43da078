/* The time register. */
#ifndef BRAID_PORTS_RISCV64_H
#define BRAID_PORTS_RISCV64_H

#define BRAID_COUNTER_NAME "rdtime"
#define BRAID_COUNTER_FREQUENCY_IN_DEVICE_TREE "cpus/timebase-frequency"

BRAID_INLINE_ uint64_t braid_counter_read(void) {
    uint64_t value;
    __asm__ __volatile__("rdtime %0" : "=r"(value));
    return value;
}

BRAID_INLINE_ uint64_t braid_counter_frequency(void) {
    return 0;
}

#endif
