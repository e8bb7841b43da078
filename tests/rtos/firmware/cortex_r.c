/* The part of the Cortex-R ports that is not in cortex_r.S, for the timer and the interrupt controller of
   QEMU's versatilepb. */

#include "kernel.h"

#define REGISTER(address) (*(volatile unsigned*)(address))

enum { system_mode = 0x1f, thumb_state = 0x20 };

void run_first_task(void);
void begin_task(void);

/* Returns whether to switch. */
KEEP int on_tick(void) {
    static unsigned count;
    REGISTER(0x101e200c) = 1;
    count_tick();
    return ++count % 3 != 0;
}

KEEP unsigned* prepare_stack(unsigned* top, void (*function)(void)) {
#ifdef SWITCHES_IN_FUNCTION
    top[-1] = (unsigned)begin_task;
    top[-9] = (unsigned)function;
    return top - 10;
#else
    /* r0 to r12, lr, pc and the status. */
    top[-1] = system_mode | thumb_state;
#ifdef SWITCHES_IN_HANDLER
    top[-2] = (unsigned)function & ~1U;
#else
    top[-2] = (unsigned)z_thread_entry & ~1U;
#endif
    top[-16] = (unsigned)function;
#ifdef IDLES_IN_SCHEDULER
    top[-18] = 1;
    return top - 18;
#endif
    return top - 16;
#endif
}

KEEP void start_tasks(void) {
    REGISTER(0x101e2000) = 2;
    REGISTER(0x101e2008) = 0xe2;
    REGISTER(0x10140010) = 1 << 4;
    run_first_task();
}
