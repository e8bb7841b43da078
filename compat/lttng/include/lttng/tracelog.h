/* lttng_ust_tracelog(3), recorded by braid. Each level is an event. */
#ifndef BRAID_LTTNG_TRACELOG_H
#define BRAID_LTTNG_TRACELOG_H

#include <lttng/braid/message.h>

/* clang-format off */
#define BRAID_LTTNG_DECLARE_TRACELOG_(level) BRAID_LTTNG_DECLARE_(lttng_ust_tracelog, level, (BRAID_LTTNG_TRACELOG_ARGUMENTS_))
BRAID_LTTNG_LEVELS_(BRAID_LTTNG_DECLARE_TRACELOG_)

#define BRAID_LTTNG_TRACELOG_(level, message) \
    BRAID_LTTNG_MESSAGE_(lttng_ust_tracelog, level, message, (, __FILE__, __LINE__, __func__))
#define lttng_ust_tracelog(level, ...) BRAID_LTTNG_TRACELOG_(level, braid_lttng_1_format(__VA_ARGS__))
#define lttng_ust_vtracelog(level, format, values) BRAID_LTTNG_TRACELOG_(level, braid_lttng_1_format_list(format, values))
/* clang-format on */

#ifdef BRAID_LTTNG_VERSION0_
#define tracelog(...) lttng_ust_tracelog(__VA_ARGS__)
#define vtracelog(...) lttng_ust_vtracelog(__VA_ARGS__)
#endif

#endif
