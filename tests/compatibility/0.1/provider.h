/* Every macro of <lttng/tracepoint.h>, by its name in LTTng-UST 2.13 and by its older one. */
/* clang-format off */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER web
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "provider.h"

#if !defined(PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define PROVIDER_H

#include <lttng/tracepoint.h>
#include <stdint.h>

LTTNG_UST_TRACEPOINT_ENUM(web, state, LTTNG_UST_TP_ENUM_VALUES(
    lttng_ust_field_enum_value("idle", 0) lttng_ust_field_enum_range("busy", 1, 9) lttng_ust_field_enum_auto("full")))
LTTNG_UST_TRACEPOINT_EVENT(web, newer, LTTNG_UST_TP_ARGS(int, number, const char*, text, const uint16_t*, items),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(int, an_integer, number)
        lttng_ust_field_integer_hex(unsigned, an_integer_hex, number)
        lttng_ust_field_integer_network(uint16_t, an_integer_network, number)
        lttng_ust_field_integer_network_hex(uint32_t, an_integer_network_hex, number)
        lttng_ust_field_integer_nowrite(int, an_integer_nowrite, number)
        lttng_ust_field_float(double, a_float, number / 2.0)
        lttng_ust_field_float_nowrite(float, a_float_nowrite, number)
        lttng_ust_field_string(a_string, text)
        lttng_ust_field_string_nowrite(a_string_nowrite, text)
        lttng_ust_field_enum(web, state, int, an_enum, number)
        lttng_ust_field_enum_nowrite(web, state, int, an_enum_nowrite, number)
        lttng_ust_field_array(uint16_t, an_array, items, 2)
        lttng_ust_field_array_hex(uint16_t, an_array_hex, items, 2)
        lttng_ust_field_array_network(uint16_t, an_array_network, items, 2)
        lttng_ust_field_array_network_hex(uint16_t, an_array_network_hex, items, 2)
        lttng_ust_field_array_nowrite(uint16_t, an_array_nowrite, items, 2)
        lttng_ust_field_array_nowrite_hex(uint16_t, an_array_nowrite_hex, items, 2)
        lttng_ust_field_array_network_nowrite(uint16_t, an_array_network_nowrite, items, 2)
        lttng_ust_field_array_network_nowrite_hex(uint16_t, an_array_network_nowrite_hex, items, 2)
        lttng_ust_field_array_text(char, an_array_text, text, 2)
        lttng_ust_field_array_text_nowrite(char, an_array_text_nowrite, text, 2)
        lttng_ust_field_sequence(uint16_t, a_sequence, items, size_t, 2)
        lttng_ust_field_sequence_hex(uint16_t, a_sequence_hex, items, size_t, 2)
        lttng_ust_field_sequence_network(uint16_t, a_sequence_network, items, size_t, 2)
        lttng_ust_field_sequence_network_hex(uint16_t, a_sequence_network_hex, items, size_t, 2)
        lttng_ust_field_sequence_nowrite(uint16_t, a_sequence_nowrite, items, size_t, 2)
        lttng_ust_field_sequence_nowrite_hex(uint16_t, a_sequence_nowrite_hex, items, size_t, 2)
        lttng_ust_field_sequence_network_nowrite(uint16_t, a_sequence_network_nowrite, items, size_t, 2)
        lttng_ust_field_sequence_network_nowrite_hex(uint16_t, a_sequence_network_nowrite_hex, items, size_t, 2)
        lttng_ust_field_sequence_text(char, a_sequence_text, text, size_t, 2)
        lttng_ust_field_sequence_text_nowrite(char, a_sequence_text_nowrite, text, size_t, 2)
        lttng_ust_field_unused(number)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(web, newer, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)
LTTNG_UST_TRACEPOINT_MODEL_EMF_URI(web, newer, "urn:example:newer")
LTTNG_UST_TRACEPOINT_EVENT_CLASS(web, sized, LTTNG_UST_TP_ARGS(long, size),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(long, size, size)))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(web, sized, web, sent, LTTNG_UST_TP_ARGS(long, size))

TRACEPOINT_ENUM(web, side, TP_ENUM_VALUES(ctf_enum_value("left", 0) ctf_enum_range("middle", 1, 2) ctf_enum_auto("right")))
TRACEPOINT_EVENT(web, older, TP_ARGS(int, number, const char*, text, const uint16_t*, items),
    TP_FIELDS(
        ctf_integer(int, an_integer, number)
        ctf_integer_hex(unsigned, an_integer_hex, number)
        ctf_integer_network(uint16_t, an_integer_network, number)
        ctf_integer_network_hex(uint32_t, an_integer_network_hex, number)
        ctf_integer_nowrite(int, an_integer_nowrite, number)
        ctf_float(double, a_float, number / 2.0)
        ctf_float_nowrite(float, a_float_nowrite, number)
        ctf_string(a_string, text)
        ctf_string_nowrite(a_string_nowrite, text)
        ctf_enum(web, side, int, an_enum, number)
        ctf_enum_nowrite(web, side, int, an_enum_nowrite, number)
        ctf_array(uint16_t, an_array, items, 2)
        ctf_array_hex(uint16_t, an_array_hex, items, 2)
        ctf_array_network(uint16_t, an_array_network, items, 2)
        ctf_array_network_hex(uint16_t, an_array_network_hex, items, 2)
        ctf_array_nowrite(uint16_t, an_array_nowrite, items, 2)
        ctf_array_nowrite_hex(uint16_t, an_array_nowrite_hex, items, 2)
        ctf_array_network_nowrite(uint16_t, an_array_network_nowrite, items, 2)
        ctf_array_network_nowrite_hex(uint16_t, an_array_network_nowrite_hex, items, 2)
        ctf_array_text(char, an_array_text, text, 2)
        ctf_array_text_nowrite(char, an_array_text_nowrite, text, 2)
        ctf_sequence(uint16_t, a_sequence, items, size_t, 2)
        ctf_sequence_hex(uint16_t, a_sequence_hex, items, size_t, 2)
        ctf_sequence_network(uint16_t, a_sequence_network, items, size_t, 2)
        ctf_sequence_network_hex(uint16_t, a_sequence_network_hex, items, size_t, 2)
        ctf_sequence_nowrite(uint16_t, a_sequence_nowrite, items, size_t, 2)
        ctf_sequence_nowrite_hex(uint16_t, a_sequence_nowrite_hex, items, size_t, 2)
        ctf_sequence_network_nowrite(uint16_t, a_sequence_network_nowrite, items, size_t, 2)
        ctf_sequence_network_nowrite_hex(uint16_t, a_sequence_network_nowrite_hex, items, size_t, 2)
        ctf_sequence_text(char, a_sequence_text, text, size_t, 2)
        ctf_sequence_text_nowrite(char, a_sequence_text_nowrite, text, size_t, 2)
        ctf_unused(number)))
TRACEPOINT_LOGLEVEL(web, older, TRACE_WARNING)
TRACEPOINT_MODEL_EMF_URI(web, older, "urn:example:older")
TRACEPOINT_EVENT_CLASS(web, counted, TP_ARGS(long, count), TP_FIELDS(ctf_integer(long, count, count)))
TRACEPOINT_EVENT_INSTANCE(web, counted, closed, TP_ARGS(long, count))

#endif

#include <lttng/tracepoint-event.h>
