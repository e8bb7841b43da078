/* The provider of tracef's and tracelog's events. */
#define _GNU_SOURCE

#include <lttng/braid/message.h>
#include <lttng/braid/provider.h>

#include <errno.h>

struct braid_lttng_message braid_lttng_1_format_list(const char* format, va_list values) {
    const int saved_errno = errno;
    char* text = NULL;
    const int length = vasprintf(&text, format, values);
    errno = saved_errno;
    return length < 0 ? (struct braid_lttng_message){NULL, 0}
                      : (struct braid_lttng_message){text, (unsigned)length};
}

struct braid_lttng_message braid_lttng_1_format(const char* format, ...) {
    va_list values;
    va_start(values, format);
    const struct braid_lttng_message message = braid_lttng_1_format_list(format, values);
    va_end(values);
    return message;
}

/* clang-format off */
#define MESSAGE_EVENT(provider, name, level) \
    BRAID_API_ const void* const BRAID_LTTNG_NAME_(defined, provider, name) = NULL; \
    BRAID_LTTNG_CREATE_INSTANCE_(provider, message, provider, name, ~) \
    BRAID_LTTNG_CREATE_LEVEL_(provider, name, level)
#define LOG_EVENT(level) MESSAGE_EVENT(lttng_ust_tracelog, level, level)

BRAID_LTTNG_CREATE_CLASS_(lttng_ust_tracef, message, (BRAID_LTTNG_TRACEF_ARGUMENTS_),
    lttng_ust_field_sequence_text(char, msg, text, unsigned, length))
MESSAGE_EVENT(lttng_ust_tracef, event, LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG)

BRAID_LTTNG_CREATE_CLASS_(lttng_ust_tracelog, message, (BRAID_LTTNG_TRACELOG_ARGUMENTS_),
    lttng_ust_field_integer(int, line, line)
    lttng_ust_field_string(file, file)
    lttng_ust_field_string(func, function)
    lttng_ust_field_sequence_text(char, msg, text, unsigned, length))
BRAID_LTTNG_LEVELS_(LOG_EVENT)
/* clang-format on */
