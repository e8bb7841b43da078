/* Every header of the LTTng-UST layer. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include <lttng/tracef.h>
#include <lttng/tracelog.h>
#include <lttng/ust-version.h>
#include <stdarg.h>

#include "provider.h"

_Static_assert(LTTNG_UST_MAJOR_VERSION == 2 && LTTNG_UST_MINOR_VERSION >= 13 &&
                   LTTNG_UST_PATCHLEVEL_VERSION >= 0,
               "");

/* tracelog records its place, which must not depend on the build. */
#line 1 "app.c"
static void say(int way, const char* format, ...) {
    va_list values;
    va_start(values, format);
    if (way == 0) lttng_ust_vtracef(format, values);
    if (way == 1) lttng_ust_vtracelog(LTTNG_UST_TRACEPOINT_LOGLEVEL_ERR, format, values);
    if (way == 2) vtracef(format, values);
    if (way == 3) vtracelog(TRACE_DEBUG, format, values);
    va_end(values);
}

int main(void) {
    const uint16_t items[] = {1, 0x1234};
    lttng_ust_tracepoint(web, newer, 3, "text", items);
    if (lttng_ust_tracepoint_enabled(web, sent)) lttng_ust_do_tracepoint(web, sent, -5);
    lttng_ust_tracef("%d apples", 2);
    lttng_ust_tracelog(LTTNG_UST_TRACEPOINT_LOGLEVEL_NOTICE, "%s", "noted");

    tracepoint(web, older, 3, "text", items);
    if (tracepoint_enabled(web, closed)) do_tracepoint(web, closed, 6);
    tracef("%d pears", 4);
    tracelog(TRACE_CRIT, "%s", "critical");
    for (int way = 0; way < 4; ++way) {
        say(way, "way %d", way);
    }
    return 0;
}
