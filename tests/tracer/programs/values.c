#include <errno.h>

#include "ticks.h"

BRAID_EVENT(test, text, (str, value), (u32, after));
BRAID_EVENT(test, data, (bytes, value), (u32, value_length));

BRAID_EVENT(test, clash, (bytes, data), (u8, _data_length), (u8, _data_length_2));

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

static void clashing_names(char** arguments) {
    (void)arguments;
    BRAID_TRACE(test, clash, BRAID_BYTES("a", 1), 2, 3);
}

/* So many kinds of span, with names so long. Compiling as many macros would take minutes. */
static void many_kinds(char** arguments) {
    static const int64_t no_numbers[] = {0};
    for (int kind = 0; kind < atoi(arguments[0]); ++kind) {
        struct braid_site site = BRAID_NEW_SITE_;
        struct braid_cursor cursor;
        char name[1024];
        snprintf(name, sizeof name, "%0*d", atoi(arguments[1]), kind);
        const unsigned id = braid_2_resolve(&site, NULL, "s;", name, no_numbers, 1);
        if (id == BRAID_OFF_ || !braid_begin_(&cursor, &site, id, BRAID_SCOPE_SIZE_)) continue;
        struct braid_scope scope;
        braid_put_scope_(&cursor, &scope, BRAID_FRAME_, BRAID_CALLER_);
        braid_commit_(&cursor);
        braid_2_end_span(id | braid_2_recording, scope.instance);
    }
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

const struct scenario value_scenarios[] = {{"errno", keep_errno},   {"awkward", awkward_values},
                                           {"mixed", mixed_values}, {"clash", clashing_names},
                                           {"kinds", many_kinds},   {NULL, NULL}};
