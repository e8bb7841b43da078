// usage: random-work SEED
// The seed chooses how many threads there are, how much each does, and which kinds of events they mix.

#define _GNU_SOURCE
#include <braid/trace.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

BRAID_EVENT(work, plain, (u32, id), (u64, value));
BRAID_EVENT(work, worded, (u32, id), (str, word));

enum Kind { scope, plain, call, worded, mark, counter, async, jump, fiber, rename_thread, nap, kind_count };
enum { most_threads = 40, deepest = 12, fiber_stack_size = 256 << 10 };

struct Worker {
    pthread_t thread;
    unsigned seed;
    long steps_left;
    uint64_t open_job;
    ucontext_t own;
    ucontext_t fiber;
    jmp_buf landing;
};

static unsigned weights[kind_count];
static unsigned weight_sum;
static _Thread_local struct Worker* self;

__attribute__((no_instrument_function)) static unsigned below(unsigned limit) {
    return (unsigned)rand_r(&self->seed) % limit;
}

__attribute__((no_instrument_function)) static enum Kind choose_kind(void) {
    enum Kind kind = scope;
    for (unsigned place = below(weight_sum); place >= weights[kind]; ++kind) {
        place -= weights[kind];
    }
    return kind;
}

static void act(int depth);

static void act_in_scope(int depth) {
    if (below(2)) {
        BRAID_SCOPE("request", (u32, id, below(1000)));
        act(depth + 1);
    } else {
        BRAID_SCOPE("step");
        act(depth + 1);
    }
}

static void abandon_scope(void) {
    BRAID_SCOPE("abandoned");
    longjmp(self->landing, 1);
}

static void jump_out(void) {
    if (setjmp(self->landing) == 0) abandon_scope();
}

static void run_fiber(void) {
    for (;;) {
        {
            BRAID_SCOPE("suspended");
            swapcontext(&self->fiber, &self->own);
        }
        swapcontext(&self->fiber, &self->own);
    }
}

static void pass_job(void) {
    if (self->open_job != 0) BRAID_END("job", self->open_job);
    self->open_job = (uint64_t)gettid() << 32 | (uint32_t)self->steps_left;
    BRAID_BEGIN("job", self->open_job, (u32, id, below(1000)));
}

__attribute__((no_instrument_function)) static void act_once(int depth) {
    static const char* const words[] = {"tea", "", "a rather longer word", "w1"};
    switch (choose_kind()) {
        case scope:
            act_in_scope(depth);
            break;
        case call:
            act(depth + 1);
            break;
        case worded:
            BRAID_TRACE(work, worded, below(1000), words[below(4)]);
            break;
        case mark:
            BRAID_MARK("phase %u", below(9));
            break;
        case counter:
            BRAID_COUNTER("queue", below(100));
            break;
        case async:
            pass_job();
            break;
        case jump:
            jump_out();
            break;
        case fiber:
            swapcontext(&self->own, &self->fiber);
            break;
        case rename_thread:
            pthread_setname_np(pthread_self(), below(2) ? "w1" : "w2");
            break;
        case nap:
            usleep(below(50));
            break;
        default:
            BRAID_TRACE(work, plain, below(1000), (uint64_t)self->steps_left);
    }
}

static void act(int depth) {
    for (unsigned count = below(4); count > 0 && depth < deepest; --count) {
        --self->steps_left;
        act_once(depth);
    }
}

static void* work(void* worker) {
    self = worker;
    getcontext(&self->fiber);
    self->fiber.uc_stack = (stack_t){.ss_sp = malloc(fiber_stack_size), .ss_size = fiber_stack_size};
    makecontext(&self->fiber, run_fiber, 0);
    while (self->steps_left > 0) {
        act(0);
    }
    free(self->fiber.uc_stack.ss_sp);
    return NULL;
}

int main(int count, char** arguments) {
    if (count != 2) return 2;
    static struct Worker workers[most_threads];
    self = workers;
    self->seed = (unsigned)strtoul(arguments[1], NULL, 10) * 2654435761U;
    for (enum Kind kind = scope; kind < kind_count; ++kind) {
        // Most events are of the first kinds, so that there are long stretches without the others.
        weights[kind] = kind <= call ? 300 + below(700) : below(2) * (kind >= jump ? 1 : 1U << below(8));
        weight_sum += weights[kind];
    }
    const unsigned thread_count = below(4) == 0 ? most_threads : 1 + below(5);
    const long steps = (2000L << below(5)) / thread_count;
    for (unsigned index = thread_count; index-- > 0;) {
        workers[index].seed = below(RAND_MAX);
        workers[index].steps_left = steps;
        if (index != 0 && pthread_create(&workers[index].thread, NULL, work, &workers[index]) != 0) return 1;
    }
    BRAID_TRACE(work, worded, 0, "first");
    work(workers);

    for (unsigned index = 1; index < thread_count; ++index) {
        pthread_join(workers[index].thread, NULL);
    }
    return 0;
}
