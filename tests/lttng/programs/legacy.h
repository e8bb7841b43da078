/* A provider with the names of LTTng-UST 2.12. */
/* clang-format off */
#undef TRACEPOINT_PROVIDER
#define TRACEPOINT_PROVIDER legacy

#undef TRACEPOINT_INCLUDE
#define TRACEPOINT_INCLUDE "./legacy.h"

#ifdef __cplusplus
extern "C" {
#endif

#if !defined(LEGACY_H) || defined(TRACEPOINT_HEADER_MULTI_READ)
#define LEGACY_H

#include <lttng/tracepoint.h>

TRACEPOINT_ENUM(legacy, side, TP_ENUM_VALUES(ctf_enum_value("left", 1) ctf_enum_range("right", 2, 4)))

TRACEPOINT_EVENT(TRACEPOINT_PROVIDER, request, TP_ARGS(int, side, const char*, path),
    TP_FIELDS(ctf_enum(legacy, side, unsigned char, side, side) ctf_string(path, path)
              ctf_sequence_text(char, start, path, size_t, 2) ctf_float(double, half, side / 2.0)))
TRACEPOINT_LOGLEVEL(legacy, request, TRACE_ERR)
TRACEPOINT_MODEL_EMF_URI(legacy, request, "urn:example:request")

TRACEPOINT_EVENT_CLASS(legacy, counted, TP_ARGS(long, count), TP_FIELDS(ctf_integer_hex(long, count, count)))
TRACEPOINT_EVENT_INSTANCE(legacy, counted, opened, TP_ARGS(long, count))

#endif

#include <lttng/tracepoint-event.h>

#ifdef __cplusplus
}
#endif
