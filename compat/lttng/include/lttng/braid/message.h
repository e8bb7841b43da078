/* What tracef and tracelog share. Their provider is in the library. */
#ifndef BRAID_LTTNG_MESSAGE_H
#define BRAID_LTTNG_MESSAGE_H

#include <lttng/tracepoint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The caller frees `text`. It is null if the format is wrong or memory is lacking. */
struct braid_lttng_message {
    char* text;
    unsigned length;
};

BRAID_API_ struct braid_lttng_message braid_lttng_1_format(const char* format, ...)
    __attribute__((format(printf, 1, 2)));
BRAID_API_ struct braid_lttng_message braid_lttng_1_format_list(const char* format, va_list values)
    __attribute__((format(printf, 1, 0)));

#ifdef __cplusplus
}
#endif

/* clang-format off */
#define BRAID_LTTNG_TRACEF_ARGUMENTS_ const char*, text, unsigned, length
#define BRAID_LTTNG_TRACELOG_ARGUMENTS_ BRAID_LTTNG_TRACEF_ARGUMENTS_, const char*, file, int, line, const char*, function

/* `more` holds any arguments after the message, each behind a comma. */
#define BRAID_LTTNG_MESSAGE_(provider, name, message, more) do { \
        if (BRAID_LTTNG_ENABLED_(provider, name)) { \
            const struct braid_lttng_message braid_message = message; \
            lttng_ust_do_tracepoint(provider, name, braid_message.text, braid_message.length BRAID_KEEP_ more); \
            free(braid_message.text); \
        } \
    } while (0)
/* clang-format on */

#endif
