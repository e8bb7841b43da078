/* As on every Cortex-M: SVC starts the first task, and PendSV switches, chained to SysTick if that asks. */

#include "kernel.h"

#define REGISTER(address) (*(volatile unsigned*)(address))

__asm__(
    ".syntax unified\n"
    ".section .vectors, \"ax\"\n"
    ".word 0x20100000, reset, 0, 0, 0, 0, 0, 0, 0, 0, 0, svc_handler, 0, 0, pendsv_handler, tick_handler\n"
    ".text\n"
    ".macro function name\n .global \\name\n .type \\name, %function\n .thumb_func\n\\name:\n .endm\n"
    "function reset\n"
    "    bl main\n"
    "function tick_handler\n" /* The test finds the interrupted address in r12 */
    "    mrs r12, psp\n"
    "    ldr r12, [r12, #24]\n"
    "    b on_tick\n"
    "function pendsv_handler\n"
    "    mrs r0, psp\n"
    "    stmdb r0!, {r4-r11}\n"
    "    ldr r4, =current\n"
    "    ldr r1, [r4]\n"
    "    str r0, [r1]\n"
    "    bl choose_task\n"
    "    b restore\n"
    "function svc_handler\n"
    "    ldr r4, =current\n"
    "    b restore\n"
    "function restore\n"
    "    ldr r1, [r4]\n"
    "    ldr r0, [r1]\n"
    "    ldmia r0!, {r4-r11}\n"
    "    msr psp, r0\n"
    "    mvn lr, #2\n"
    "    bx lr\n"
    ".ltorg\n");

KEEP void on_tick(void) {
    static unsigned count;
    count_tick();
    if (++count % 3 != 0) REGISTER(0xe000ed04) = 1 << 28;
}

KEEP unsigned* prepare_stack(unsigned* top, void (*function)(void)) {
    top[-1] = 1 << 24;
    top[-2] = (unsigned)function & ~1U;
    return top - 16;
}

KEEP void start_tasks(void) {
    REGISTER(0xe000e014) = 40;
    REGISTER(0xe000e010) = 7;
    __asm__ volatile("svc 0");
}

KEEP void yield(void) {
    REGISTER(0xe000ed04) = 1 << 28;
    __asm__ volatile("dsb\n isb" : : : "memory");
}
