#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "ticks.h"

BRAID_EVENT(test, faulting, (array(u8, 4), unreadable));

static volatile sig_atomic_t handled;
static sigjmp_buf way_out;
static unsigned char* page;

static void emit_in_handler(int number) {
    (void)number;
    emit(1, (unsigned)handled, 1);
    handled = handled + 1;
}

static void* raise_first(void* unused) {
    raise(SIGUSR1);
    return unused;
}

static void first_in_handler(char** arguments) {
    (void)arguments;
    on_signal(SIGUSR1, emit_in_handler);
    pthread_join(start_thread(raise_first, 0), NULL);
    report("emitted", (unsigned long)handled);
}

static void storm(char** arguments) {
    const unsigned count = (unsigned)atoi(arguments[0]);
    struct itimerval often = {{0, 50}, {0, 50}};
    on_signal(SIGALRM, emit_in_handler);
    setitimer(ITIMER_REAL, &often, NULL);
    emit(0, 0, count);
    memset(&often, 0, sizeof often);
    setitimer(ITIMER_REAL, &often, NULL);
    on_signal(SIGALRM, SIG_IGN);
    report("emitted", count + (unsigned long)handled);
}

static void leave_handler(int number) {
    emit_in_handler(number);
    siglongjmp(way_out, 1);
}

static void repair_and_return(int number) {
    emit_in_handler(number);
    mprotect(page, 4096, PROT_READ);
}

/* A fault on the array puts the handler in the middle of an event every time. */
static void interrupt_events(char** arguments) {
    page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    on_signal(SIGSEGV, arguments[0] ? leave_handler : repair_and_return);
    for (volatile unsigned round = 0; round < 100; round = round + 1) {
        mprotect(page, 4096, PROT_NONE);
        if (sigsetjmp(way_out, 1) == 0) BRAID_TRACE(test, faulting, page);
        emit(0, 10 * round, 10);
    }
    REQUIRE(handled == 100);
    report("emitted", 1100);
}

static void fault_again(int number) {
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, number);
    sigprocmask(SIG_UNBLOCK, &faults, NULL);
    BRAID_TRACE(test, faulting, page);
    mprotect(page, 4096, PROT_READ);
}

/* Each event faults into the next, until one is dropped before it reads its array. */
static void nest_events(char** arguments) {
    (void)arguments;
    page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    on_signal(SIGSEGV, fault_again);
    BRAID_TRACE(test, faulting, page);
}

static void fork_in_handler(int number) {
    const pid_t child = fork();
    (void)number;
    mprotect(page, 4096, PROT_READ);
    if (child == 0) handled = -1;
    /* The child finishes the interrupted event only after the parent has moved on. */
    if (child == 0) usleep(50000);
}

static void fork_inside_event(char** arguments) {
    (void)arguments;
    page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    on_signal(SIGSEGV, fork_in_handler);
    BRAID_TRACE(test, faulting, page);
    emit_and_report(handled < 0 ? 2 : 0, 0, 20);
}

static void emit_many_in_handler(int number) {
    emit((unsigned)number, 0, 600000);
}

static void small_stack(char** arguments) {
    (void)arguments;
    char* pages = mmap(NULL, 16384, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const stack_t stack = {.ss_sp = pages + 8192, .ss_size = 8192};
    REQUIRE(mprotect(stack.ss_sp, stack.ss_size, PROT_READ | PROT_WRITE) == 0);
    sigaltstack(&stack, NULL);
    on_signal(SIGUSR1, emit_many_in_handler);
    raise(SIGUSR1);
}

const struct scenario signal_scenarios[] = {{"small-stack", small_stack},
                                            {"fork-inside", fork_inside_event},
                                            {"first-in-handler", first_in_handler},
                                            {"storm", storm},
                                            {"nest", nest_events},
                                            {"interrupt", interrupt_events},
                                            {NULL, NULL}};
