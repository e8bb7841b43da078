/* Ends a provider's header. In the file that creates the probes, it reads that header once more, so it has no
 * guard. */
#ifndef BRAID_LTTNG_CREATING_

#include <lttng/tracepoint.h>

#if (defined(LTTNG_UST_TRACEPOINT_CREATE_PROBES) ||                            \
     (defined(BRAID_LTTNG_VERSION0_) && defined(TRACEPOINT_CREATE_PROBES))) && \
    !defined(BRAID_DISABLE)

#include <lttng/braid/provider.h>

#define BRAID_LTTNG_CREATING_
#define LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ
#define TRACEPOINT_HEADER_MULTI_READ
#undef BRAID_LTTNG_READING_
#define BRAID_LTTNG_READING_(part) BRAID_LTTNG_CREATE_##part

#if defined(LTTNG_UST_TRACEPOINT_INCLUDE)
#include LTTNG_UST_TRACEPOINT_INCLUDE
#elif defined(TRACEPOINT_INCLUDE)
#include TRACEPOINT_INCLUDE
#elif defined(TRACEPOINT_INCLUDE_FILE)
#include BRAID_QUOTE_(TRACEPOINT_INCLUDE_FILE)
#else
#error "braid: define LTTNG_UST_TRACEPOINT_INCLUDE as the name of the provider's header, such as \"./tp.h\""
#endif

#undef BRAID_LTTNG_READING_
#define BRAID_LTTNG_READING_(part) BRAID_LTTNG_DECLARE_##part
#undef TRACEPOINT_HEADER_MULTI_READ
#undef LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ
#undef BRAID_LTTNG_CREATING_

#endif

/* The next provider may use another of these spellings. */
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#undef TRACEPOINT_INCLUDE
#undef TRACEPOINT_INCLUDE_FILE

#endif
