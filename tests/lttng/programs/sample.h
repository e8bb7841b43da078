/* A provider that uses every macro of lttng-ust(3). It knows nothing of braid. */
/* clang-format off */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER sample

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "./sample.h"

#if !defined(SAMPLE_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define SAMPLE_H

#include <lttng/tracepoint.h>
#include <stdbool.h>
#include <stdint.h>

#ifndef SAMPLE_TYPES
#define SAMPLE_TYPES
enum sample_state { sample_failed = -1, sample_idle };
struct sample_point { int x, y; double weight; };
#endif

LTTNG_UST_TRACEPOINT_ENUM(sample, state, LTTNG_UST_TP_ENUM_VALUES(
    lttng_ust_field_enum_value("failed", -1)
    lttng_ust_field_enum_auto("idle")
    lttng_ust_field_enum_range("busy; 50%, or more", 1, 99)
    lttng_ust_field_enum_auto("full")
    lttng_ust_field_enum_value("a::b c", 1000)))

LTTNG_UST_TRACEPOINT_EVENT(sample, every_field,
    LTTNG_UST_TP_ARGS(int, number, const char*, text, const int16_t*, items, size_t, count, double, real),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(int, integer, number * 2)
        lttng_ust_field_integer_hex(uint64_t, integer_hex, number)
        lttng_ust_field_integer_network(uint16_t, integer_network, number)
        lttng_ust_field_integer_network_hex(int32_t, integer_network_hex, number)
        lttng_ust_field_integer_nowrite(int, integer_nowrite, number)
        lttng_ust_field_float(float, single, real)
        lttng_ust_field_float(double, twice, real / 3)
        lttng_ust_field_float_nowrite(double, float_nowrite, real)
        lttng_ust_field_string(string, text)
        lttng_ust_field_string_nowrite(string_nowrite, text)
        lttng_ust_field_array(int16_t, array, items, 3)
        lttng_ust_field_array_hex(uint16_t, array_hex, items, 2)
        lttng_ust_field_array_network(int16_t, array_network, items, 2)
        lttng_ust_field_array_network_hex(uint32_t, array_network_hex, items, 2)
        lttng_ust_field_array_text(char, array_text, text, 4)
        lttng_ust_field_array_nowrite(int16_t, array_nowrite, items, 3)
        lttng_ust_field_array_nowrite_hex(int16_t, array_nowrite_hex, items, 3)
        lttng_ust_field_array_network_nowrite(int16_t, array_network_nowrite, items, 3)
        lttng_ust_field_array_network_nowrite_hex(int16_t, array_network_nowrite_hex, items, 3)
        lttng_ust_field_array_text_nowrite(char, array_text_nowrite, text, 4)
        lttng_ust_field_sequence(int16_t, sequence, items, size_t, count)
        lttng_ust_field_sequence_hex(uint8_t, sequence_hex, items, uint8_t, count)
        lttng_ust_field_sequence_network(uint16_t, sequence_network, items, unsigned, count)
        lttng_ust_field_sequence_network_hex(int16_t, sequence_network_hex, items, uint16_t, count)
        lttng_ust_field_sequence_text(char, sequence_text, text, size_t, count)
        lttng_ust_field_sequence_nowrite(int16_t, sequence_nowrite, items, size_t, count)
        lttng_ust_field_sequence_nowrite_hex(int16_t, sequence_nowrite_hex, items, size_t, count)
        lttng_ust_field_sequence_network_nowrite(int16_t, sequence_network_nowrite, items, size_t, count)
        lttng_ust_field_sequence_network_nowrite_hex(int16_t, sequence_network_nowrite_hex, items, size_t, count)
        lttng_ust_field_sequence_text_nowrite(char, sequence_text_nowrite, text, size_t, count)
        lttng_ust_field_enum(sample, state, int, enumeration, number)
        lttng_ust_field_enum_nowrite(sample, state, int, enum_nowrite, number)
        lttng_ust_field_unused(real)))

LTTNG_UST_TRACEPOINT_EVENT(sample, pair, LTTNG_UST_TP_ARGS(uint32_t, id, uint64_t, amount),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, id, id) lttng_ust_field_integer(uint64_t, amount, amount)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(sample, pair, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(sample, nothing, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
LTTNG_UST_TRACEPOINT_EVENT(sample, constant, LTTNG_UST_TP_ARGS(void),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_string(missing, NULL) lttng_ust_field_integer(char, letter, 'A')))

LTTNG_UST_TRACEPOINT_EVENT(sample, ten_arguments,
    LTTNG_UST_TP_ARGS(signed char, a, unsigned short, b, long, c, bool, d, enum sample_state, e, float, f, void*, g,
                      const char*, h, struct sample_point, i, unsigned long long, j),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(signed char, a, a)
        lttng_ust_field_integer(unsigned short, b, b)
        lttng_ust_field_integer(long, c, c)
        lttng_ust_field_integer(unsigned char, d, d)
        lttng_ust_field_enum(sample, state, int16_t, e, e)
        lttng_ust_field_float(float, f, f)
        lttng_ust_field_integer_hex(void*, g, g)
        lttng_ust_field_array_text(char, h, h, 12)
        lttng_ust_field_integer(int, i, i.x + i.y)
        lttng_ust_field_integer(unsigned long long, j, j)))

LTTNG_UST_TRACEPOINT_EVENT_CLASS(sample, move, LTTNG_UST_TP_ARGS(const struct sample_point*, point),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int, x, point->x) lttng_ust_field_integer(int, y, point->y)))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(sample, move, sample, enter, LTTNG_UST_TP_ARGS(const struct sample_point*, point))
LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(sample, move, sample, leave, LTTNG_UST_TP_ARGS(const struct sample_point*, point))
LTTNG_UST_TRACEPOINT_LOGLEVEL(sample, leave, LTTNG_UST_TRACEPOINT_LOGLEVEL_WARNING)

#endif

#include <lttng/tracepoint-event.h>
