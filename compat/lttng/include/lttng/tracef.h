/* lttng_ust_tracef(3), recorded by braid. */
#ifndef BRAID_LTTNG_TRACEF_H
#define BRAID_LTTNG_TRACEF_H

#include <lttng/braid/message.h>

/* clang-format off */
BRAID_LTTNG_DECLARE_(lttng_ust_tracef, event, (BRAID_LTTNG_TRACEF_ARGUMENTS_))

#define lttng_ust_tracef(...) BRAID_LTTNG_MESSAGE_(lttng_ust_tracef, event, braid_lttng_1_format(__VA_ARGS__), ())
#define lttng_ust_vtracef(format, values) \
    BRAID_LTTNG_MESSAGE_(lttng_ust_tracef, event, braid_lttng_1_format_list(format, values), ())
/* clang-format on */

#ifdef BRAID_LTTNG_VERSION0_
#define tracef(...) lttng_ust_tracef(__VA_ARGS__)
#define vtracef(...) lttng_ust_vtracef(__VA_ARGS__)
#endif

#endif
