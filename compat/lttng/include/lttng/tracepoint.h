/* LTTng-UST's tracepoint interface, as lttng-ust(3) describes it, recorded by braid. See docs/lttng.md. */
#ifndef BRAID_LTTNG_TRACEPOINT_H
#define BRAID_LTTNG_TRACEPOINT_H

#include <lttng/braid/fields.h>
#include <lttng/braid/site.h>
#include <lttng/ust-version.h>

/* Providers use these without including them. */
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

#if !defined(LTTNG_UST_COMPAT_API_VERSION) || LTTNG_UST_COMPAT_API_VERSION == 0
#define BRAID_LTTNG_VERSION0_
#include <lttng/braid/version0.h>
#endif

/* clang-format off */
#define BRAID_LTTNG_LEVELS_(each) \
    each(LTTNG_UST_TRACEPOINT_LOGLEVEL_EMERG) each(LTTNG_UST_TRACEPOINT_LOGLEVEL_ALERT) \
    each(LTTNG_UST_TRACEPOINT_LOGLEVEL_CRIT) each(LTTNG_UST_TRACEPOINT_LOGLEVEL_ERR) \
    each(LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING) each(LTTNG_UST_TRACEPOINT_LOGLEVEL_NOTICE) \
    each(LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO) each(LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG_SYSTEM) \
    each(LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG_PROGRAM) each(LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG_PROCESS) \
    each(LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG_MODULE) each(LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG_UNIT) \
    each(LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG_FUNCTION) each(LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG_LINE) \
    each(LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG)
#define BRAID_LTTNG_LEVEL_ENUMERATOR_(level) level,
enum { BRAID_LTTNG_LEVELS_(BRAID_LTTNG_LEVEL_ENUMERATOR_) BRAID_LTTNG_LEVEL_COUNT_ };

#define LTTNG_UST_TP_ARGS(...) __VA_ARGS__
#define LTTNG_UST_TP_FIELDS(...) __VA_ARGS__
#define LTTNG_UST_TP_ENUM_VALUES(...) __VA_ARGS__

#define LTTNG_UST_TRACEPOINT_EVENT(provider, name, arguments, fields) \
    BRAID_LTTNG_CLASS_(provider, name, (arguments), fields) \
    BRAID_LTTNG_INSTANCE_(provider, name, provider, name, (arguments))
#define LTTNG_UST_TRACEPOINT_EVENT_CLASS(provider, name, arguments, fields) \
    BRAID_LTTNG_CLASS_(provider, name, (arguments), fields)
#define LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(class_provider, class_name, provider, name, arguments) \
    BRAID_LTTNG_INSTANCE_(class_provider, class_name, provider, name, (arguments))
#define LTTNG_UST_TRACEPOINT_ENUM(provider, name, values) BRAID_LTTNG_ENUM_(provider, name, values)
#define LTTNG_UST_TRACEPOINT_LOGLEVEL(provider, name, level) BRAID_LTTNG_LEVEL_(provider, name, level)
#define LTTNG_UST_TRACEPOINT_MODEL_EMF_URI(provider, name, uri)

#define lttng_ust_tracepoint_enabled(provider, name) BRAID_LTTNG_ENABLED_(provider, name)
#define lttng_ust_do_tracepoint(provider, name, ...) BRAID_LTTNG_NAME_(call, provider, name)(__VA_ARGS__)
#define lttng_ust_tracepoint(provider, name, ...) do { \
        if (BRAID_LTTNG_ENABLED_(provider, name)) lttng_ust_do_tracepoint(provider, name, __VA_ARGS__); \
    } while (0)

/* A provider's header is read once to declare its tracepoints. In the file that creates the probes,
 * <lttng/tracepoint-event.h> reads it again with another BRAID_LTTNG_READING_. */
#define BRAID_LTTNG_READING_(part) BRAID_LTTNG_DECLARE_##part
#define BRAID_LTTNG_CLASS_ BRAID_LTTNG_READING_(CLASS_)
#define BRAID_LTTNG_INSTANCE_ BRAID_LTTNG_READING_(INSTANCE_)
#define BRAID_LTTNG_ENUM_ BRAID_LTTNG_READING_(ENUM_)
#define BRAID_LTTNG_LEVEL_ BRAID_LTTNG_READING_(LEVEL_)

#define BRAID_LTTNG_DECLARE_CLASS_(provider, name, list, fields)
#define BRAID_LTTNG_DECLARE_LEVEL_(provider, name, level)
#define BRAID_LTTNG_DECLARE_ENUM_(provider, name, values) \
    BRAID_LTTNG_EXTERN_ BRAID_LTTNG_EXPORTED_ const void* const BRAID_LTTNG_NAME_(enum, provider, name);
#define BRAID_LTTNG_DECLARE_INSTANCE_(class_provider, class_name, provider, name, list) \
    BRAID_LTTNG_DECLARE_(provider, name, list) \
    BRAID_LTTNG_EXTERN_ BRAID_LTTNG_EXPORTED_ const char BRAID_LTTNG_NAME_(provided, provider, name); \
    BRAID_LTTNG_DEFINITION_(BRAID_LTTNG_NAME_(defined, provider, name), BRAID_LTTNG_NAME_(provided, provider, name))
#define BRAID_LTTNG_DEFINITION_(defined, provided)
/* clang-format on */

#endif

/* Outside the guard, since another header may have included this one before the program said what it wants.
 * A definition only ties callers to the provider at link time, unless the provider is to be loaded later. */
#if (defined(LTTNG_UST_TRACEPOINT_DEFINE) ||                            \
     (defined(BRAID_LTTNG_VERSION0_) && defined(TRACEPOINT_DEFINE))) && \
    !defined(BRAID_DISABLE)
#undef BRAID_LTTNG_DEFINITION_
#if defined(LTTNG_UST_TRACEPOINT_PROBE_DYNAMIC_LINKAGE) || defined(TRACEPOINT_PROBE_DYNAMIC_LINKAGE)
#define BRAID_LTTNG_DEFINITION_(defined, provided) \
    BRAID_LTTNG_PUBLIC_ __attribute__((weak)) const void* const defined = 0;
#else
#define BRAID_LTTNG_DEFINITION_(defined, provided) \
    BRAID_LTTNG_PUBLIC_ __attribute__((weak)) const void* const defined = &(provided);
#endif
#endif
