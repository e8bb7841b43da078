#include <errno.h>

#include "ticks.h"

BRAID_EVENT(test, text, (str, value), (u32, after));
BRAID_EVENT(test, data, (bytes, value), (u32, value_length));

static void keep_errno(char** arguments) {
    const unsigned count = (unsigned)atoi(arguments[0]);
    for (unsigned sequence = 0; sequence < count; ++sequence) {
        errno = EDOM;
        BRAID_TRACE(test, tick, 0, sequence);
        if (sequence % 1000 == 0) BRAID_MARK("%s", "text");
        REQUIRE(errno == EDOM);
    }
    report("emitted", count);
}

static void awkward_values(char** arguments) {
    enum { huge = 1 << 20 };
    char* text = calloc(huge + 1, 1);
    memset(text, 'x', huge);
    BRAID_TRACE(test, text, arguments[0], 1);
    BRAID_TRACE(test, text, text, 2);
    BRAID_TRACE(test, data, BRAID_BYTES(arguments[0], 5), 3);
    BRAID_TRACE(test, data, BRAID_BYTES(text, huge), 4);
    free(text);
}

static void* emit_texts(void* writer) {
    for (unsigned sequence = 0; sequence < 20000; ++sequence) {
        BRAID_SCOPE("text", (str, value, "some words"));
        BRAID_TRACE(test, data, BRAID_BYTES("some bytes", 10), sequence);
        BRAID_MARK("%s %u", "mark", sequence);
        emit((unsigned)(unsigned long)writer, sequence, 1);
    }
    report("emitted", 20000);
    return NULL;
}

/* Makes threads reuse each other's chunks, with every kind of copy. */
static void mixed_values(char** arguments) {
    (void)arguments;
    const pthread_t other = start_thread(emit_texts, 1);
    emit_texts(0);
    pthread_join(other, NULL);
}

const struct scenario value_scenarios[] = {
    {"errno", keep_errno}, {"awkward", awkward_values}, {"mixed", mixed_values}, {NULL, NULL}};
