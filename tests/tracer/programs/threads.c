#include "ticks.h"

static unsigned events_per_thread;
static pthread_barrier_t all_alive;
static pthread_key_t leaving;

static void report_private_memory(void) {
    FILE* status = fopen("/proc/self/status", "re");
    char line[256];
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, "RssAnon:", 8) == 0) report("kibibytes", strtoul(line + 8, NULL, 10));
    }
    if (status) fclose(status);
}

static void* emit_together(void* writer) {
    emit((unsigned)(unsigned long)writer, 0, events_per_thread / 2);
    pthread_barrier_wait(&all_alive);
    emit((unsigned)(unsigned long)writer, events_per_thread / 2, events_per_thread - events_per_thread / 2);
    return NULL;
}

static void live_threads(char** arguments) {
    const unsigned long count = strtoul(arguments[0], NULL, 10);
    pthread_t* threads = calloc(count, sizeof *threads);
    events_per_thread = (unsigned)atoi(arguments[1]);
    pthread_barrier_init(&all_alive, NULL, (unsigned)count);
    for (unsigned long index = 0; index < count; ++index) {
        threads[index] = start_thread(emit_together, index);
    }
    for (unsigned long index = 0; index < count; ++index) {
        pthread_join(threads[index], NULL);
    }
    free(threads);
    report("emitted", count * events_per_thread);
}

static void* emit_once(void* writer) {
    emit((unsigned)(unsigned long)writer, 0, 1);
    return NULL;
}

static void short_threads(char** arguments) {
    enum { at_once = 50 };
    const unsigned long count = strtoul(arguments[0], NULL, 10);
    for (unsigned long first = 0; first < count; first += at_once) {
        pthread_t threads[at_once];
        for (unsigned index = 0; index < at_once; ++index) {
            threads[index] = start_thread(emit_once, first + index);
        }
        for (unsigned index = 0; index < at_once; ++index) {
            pthread_join(threads[index], NULL);
        }
    }
    report("emitted", count);
    report_private_memory();
}

/* Sets its key again, so that it also runs in the last round of destructors. */
static void emit_while_leaving(void* round) {
    emit_and_report(1, (unsigned)(unsigned long)round - 1, 1);
    if ((unsigned long)round < 3) pthread_setspecific(leaving, (char*)round + 1);
}

static void* leave(void* round) {
    pthread_setspecific(leaving, round);
    return NULL;
}

static int at_the_edges;

__attribute__((constructor(101))) static void emit_before_main(void) {
    at_the_edges = getenv("AT_THE_EDGES") != NULL;
    if (at_the_edges) emit_and_report(0, 0, 1);
}

static void emit_at_exit(void) {
    emit_and_report(0, 1, 1);
}

__attribute__((destructor)) static void emit_after_main(void) {
    if (at_the_edges) emit_and_report(0, 2, 1);
}

static void edges(char** arguments) {
    (void)arguments;
    REQUIRE(at_the_edges && atexit(emit_at_exit) == 0 &&
            pthread_key_create(&leaving, emit_while_leaving) == 0);
    pthread_join(start_thread(leave, 1), NULL);
}

static void* print_for_ever(void* unused) {
    while (write(STDOUT_FILENO, "stray text", 10) != 0) {
    }
    return unused;
}

static void print_to_closed_output(char** arguments) {
    (void)arguments;
    close(STDOUT_FILENO);
    start_thread(print_for_ever, 0);
    emit(0, 0, 1500000);
}

const struct scenario thread_scenarios[] = {{"closed-output", print_to_closed_output},
                                            {"live", live_threads},
                                            {"short", short_threads},
                                            {"edges", edges},
                                            {NULL, NULL}};
