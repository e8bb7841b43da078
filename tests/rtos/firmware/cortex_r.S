// Four ways in which ports for Cortex-A and Cortex-R switch tasks.

#define IRQ_MODE 0x12
#define SVC_MODE 0x13
#define SYSTEM_MODE 0x1f

    .syntax unified
    .arm

    .macro function name
    .global \name
    .type \name, %function
\name:
    .endm

    // r0 is then the address of the running task's saved stack pointer.
    .macro find_task
    ldr r0, =current
    ldr r0, [r0]
    .endm

    .macro save_registers
    srsdb sp!, #SYSTEM_MODE
    cps #SYSTEM_MODE
    push {r0-r12, lr}
    .endm

    .macro restore_registers
    pop {r0-r12, lr}
    rfeia sp!
    .endm

    .section .vectors, "ax"
function vectors
    b reset
    b .
    b svc_handler
    b .
    b .
    b .
    ldr pc, =irq_handler
    .ltorg

    .text
function reset
    ldr sp, =0x100000
    bl main

#if defined(SWITCHES_IN_HANDLER)
// As FreeRTOS: a task yields by SVC, and an interrupt has a second exit that switches.

function yield
    svc 0
    bx lr

function svc_handler
    save_registers
switch_tasks:
    find_task
    str sp, [r0]
    bl choose_task
function run_first_task
    cps #SYSTEM_MODE
    find_task
    ldr sp, [r0]
    restore_registers

function irq_handler
    sub lr, lr, #4
    save_registers
    bl on_tick
    cmp r0, #0
    bne switch_tasks
    restore_registers

#elif defined(SWITCHES_IN_HELPER)
// As Zephyr's 32-bit port: both handlers call a helper, which changes the task's stack but not their own.

function yield
    svc 0
    bx lr

function swap
    push {r4, lr}
    find_task
    cps #SYSTEM_MODE
    str sp, [r0]
    cps #SVC_MODE
    bl choose_task
    find_task
    cps #SYSTEM_MODE
    ldm r0, {sp}
    cps #SVC_MODE
    pop {r4, pc}

function svc_handler
    save_registers
    cps #SVC_MODE
    bl swap
    b leave_handler

function irq_handler
    sub lr, lr, #4
    save_registers
    cps #SVC_MODE
    bl on_tick
    cmp r0, #0
    blne swap
    b leave_handler

function run_first_task
    find_task
    cps #SYSTEM_MODE
    ldr sp, [r0]
function leave_handler
    cps #SYSTEM_MODE
    restore_registers

#elif defined(IDLES_IN_SCHEDULER)
// As ThreadX: a task calls the scheduler, and an interrupt jumps there. It waits for a task, and resumes that
// by whichever return fits how it left.

function yield
    cpsid i
    mov r3, #0
    push {r3-r11, lr}
    b leave_task

function irq_handler
    sub lr, lr, #4
    save_registers
    bl on_tick
    mov r4, r0
    find_task
    cmp r0, #0
    addeq sp, sp, #64
    beq run_first_task
    cmp r4, #0
    bne 1f
    restore_registers
1:  mov r3, #1
    push {r3, r4}
function leave_task
    find_task
    str sp, [r0]
function run_first_task
    cps #SYSTEM_MODE
    ldr sp, =0x100000
    bl choose_task
    find_task
    cmp r0, #0
    bne 2f
    cpsie i
    b .
2:  ldr sp, [r0]
    ldr r3, [sp]
    cmp r3, #0
    beq 3f
    add sp, sp, #8
    restore_registers
3:  pop {r3-r11, lr}
    cpsie i
    bx lr

function svc_handler
    b .

#elif defined(SWITCHES_IN_FUNCTION)
// As Zephyr's 64-bit port and Linux: one function switches, and a handler calls it on the task's stack.

function yield
    push {r4, lr}
    cpsid i
    bl switch_stacks
    cpsie i
    pop {r4, pc}

function irq_handler
    sub lr, lr, #4
    save_registers
    bl on_tick
    cmp r0, #0
    blne switch_stacks
    restore_registers

function switch_stacks
    push {r3-r11, lr}
    find_task
    str sp, [r0]
    bl choose_task
1:  find_task
    ldr r1, [r0]
    mov sp, r1
    pop {r3-r11, pc}

function run_first_task
    cps #SYSTEM_MODE
    b 1b

function begin_task
    mov r0, r4
    cpsie i
    ldr r1, =z_thread_entry
    bx r1

function svc_handler
    b .
#endif
