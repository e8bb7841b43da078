#pragma once

/* Keeps a function whole, and its calls in place. */
#define KEEP __attribute__((noipa, used))

struct task {
    unsigned* stack_pointer;
    int is_asleep;
};

/* Null while no task is ready. */
extern struct task* current;

void choose_task(void);
void count_tick(void);
void z_thread_entry(void (*function)(void));

/* Each port has these. */
unsigned* prepare_stack(unsigned* top, void (*function)(void));
void start_tasks(void);
void yield(void);
