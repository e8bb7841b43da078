/* Calls each tracepoint, as C or as C++. With `EVENT COUNT`, it prints what one event costs instead. */
#include <lttng/tracef.h>
#include <lttng/tracelog.h>
#include <stdarg.h>
#include <time.h>

#include "legacy.h"
#include "sample.h"

static const int16_t items[] = {1, -2, 300, 4};

static void log_list(const char* format, ...) {
    va_list values;
    va_start(values, format);
    lttng_ust_vtracef(format, values);
    va_end(values);
    va_start(values, format);
    lttng_ust_vtracelog(LTTNG_UST_TRACEPOINT_LOGLEVEL_NOTICE, format, values);
    va_end(values);
}

static void call_each(void) {
    const struct sample_point point = {3, -4, 0.5};
    lttng_ust_tracepoint(sample, every_field, -1, "héllo \"world\"", items, 4, 2.5);
    lttng_ust_tracepoint(sample, every_field, 50, "abc", items, 0, -1e30);
    lttng_ust_tracepoint(sample, every_field, 100, "abcd", items, 1, 0);
    lttng_ust_tracepoint(sample, every_field, 1000, "abcd", items, 2, 0);
    lttng_ust_tracepoint(sample, pair, 7, UINT64_MAX);
    lttng_ust_tracepoint(sample, nothing);
    lttng_ust_tracepoint(sample, constant);
    lttng_ust_tracepoint(sample, ten_arguments, -8, 65535, -70000, true, sample_idle, 1.5F, (void*)0x1234,
                         "short", point, 1ULL << 63);
    lttng_ust_tracepoint(sample, enter, &point);
    if (lttng_ust_tracepoint_enabled(sample, leave)) lttng_ust_do_tracepoint(sample, leave, &point);

    tracepoint(legacy, request, 3, "/etc");
    if (tracepoint_enabled(legacy, opened)) do_tracepoint(legacy, opened, 255);

    lttng_ust_tracef("plain");
    tracef("%s of %d", "one", 2);
    lttng_ust_tracelog(LTTNG_UST_TRACEPOINT_LOGLEVEL_CRIT, "%5.1f%%", 99.5);
    tracelog(LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG_UNIT, "unit");
    log_list("%s %x", "list", 255);
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void call_repeatedly(const char* event, int repeats, size_t item_count) {
    if (strcmp(event, "pair") == 0) {
        for (int index = 0; index < repeats; ++index) {
            lttng_ust_tracepoint(sample, pair, (uint32_t)index, (uint64_t)index * 3);
        }
    } else {
        for (int index = 0; index < repeats; ++index) {
            lttng_ust_tracepoint(sample, every_field, index, event, items, item_count, index);
        }
    }
}

int main(int count, char** arguments) {
    if (count < 3) {
        call_each();
        return 0;
    }
    /* The first half is not timed: under either tracer, it pays once for touching the buffer's pages. The
     * pause lets either one empty them, so that the second half uses the same. */
    const int half = atoi(arguments[2]) / 2;
    call_repeatedly(arguments[1], half, (size_t)count + 1);
    const struct timespec pause = {0, 300000000};
    nanosleep(&pause, NULL);
    const double start = nanoseconds();
    call_repeatedly(arguments[1], half, (size_t)count + 1);
    printf("nanoseconds=%f\n", (nanoseconds() - start) / half);
    return 0;
}
