/* The field macros. Each gives (kind, name, element type, length, code, value, ...), which provider.h walks.
 * The codes are those of src/tracer/lttng_records.hpp. */
#ifndef BRAID_LTTNG_FIELDS_H
#define BRAID_LTTNG_FIELDS_H

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): these macros pass types */
#define lttng_ust_field_integer(type, name, ...) (braid_number, name, type, 1, "i", (__VA_ARGS__))
#define lttng_ust_field_integer_hex(type, name, ...) (braid_number, name, type, 1, "ix", (__VA_ARGS__))
#define lttng_ust_field_integer_network(type, name, ...) (braid_number, name, type, 1, "in", (__VA_ARGS__))
#define lttng_ust_field_integer_network_hex(type, name, ...) (braid_number, name, type, 1, "ixn", (__VA_ARGS__))
#define lttng_ust_field_float(type, name, ...) (braid_number, name, type, 1, "f", (__VA_ARGS__))
#define lttng_ust_field_string(name, ...) (braid_string, name, char, 1, "s", (__VA_ARGS__))
#define lttng_ust_field_enum(provider, enumeration, type, name, ...) \
    (braid_enum, name, type, 1, "e" BRAID_LTTNG_TEXT_(provider, enumeration), (__VA_ARGS__), provider, enumeration)
#define lttng_ust_field_array(type, name, items, count) (braid_array, name, type, count, "a", (items), 0)
#define lttng_ust_field_array_hex(type, name, items, count) (braid_array, name, type, count, "ax", (items), 0)
#define lttng_ust_field_array_network(type, name, items, count) (braid_array, name, type, count, "an", (items), 0)
#define lttng_ust_field_array_network_hex(type, name, items, count) (braid_array, name, type, count, "axn", (items), 0)
#define lttng_ust_field_array_text(type, name, items, count) (braid_array, name, type, count, "at", (items), 1)
#define lttng_ust_field_sequence(type, name, items, count_type, count) \
    (braid_sequence, name, type, 0, "q", (items), 0, count_type, (count))
#define lttng_ust_field_sequence_hex(type, name, items, count_type, count) \
    (braid_sequence, name, type, 0, "qx", (items), 0, count_type, (count))
#define lttng_ust_field_sequence_network(type, name, items, count_type, count) \
    (braid_sequence, name, type, 0, "qn", (items), 0, count_type, (count))
#define lttng_ust_field_sequence_network_hex(type, name, items, count_type, count) \
    (braid_sequence, name, type, 0, "qxn", (items), 0, count_type, (count))
#define lttng_ust_field_sequence_text(type, name, items, count_type, count) \
    (braid_sequence, name, type, 0, "qt", (items), 1, count_type, (count))

/* These exist for LTTng's filters, and are never evaluated. */
#define lttng_ust_field_unused(...) (braid_unused, ~, char, 0, "", (__VA_ARGS__))
#define lttng_ust_field_integer_nowrite(type, name, ...) lttng_ust_field_unused(__VA_ARGS__)
#define lttng_ust_field_float_nowrite(type, name, ...) lttng_ust_field_unused(__VA_ARGS__)
#define lttng_ust_field_string_nowrite(name, ...) lttng_ust_field_unused(__VA_ARGS__)
#define lttng_ust_field_enum_nowrite(provider, enumeration, type, name, ...) lttng_ust_field_unused(__VA_ARGS__)
#define lttng_ust_field_array_nowrite(type, name, items, count) lttng_ust_field_unused(items)
#define lttng_ust_field_sequence_nowrite(type, name, items, count_type, count) \
    lttng_ust_field_unused(items) lttng_ust_field_unused(count)
#define lttng_ust_field_array_nowrite_hex lttng_ust_field_array_nowrite
#define lttng_ust_field_array_network_nowrite lttng_ust_field_array_nowrite
#define lttng_ust_field_array_network_nowrite_hex lttng_ust_field_array_nowrite
#define lttng_ust_field_array_text_nowrite lttng_ust_field_array_nowrite
#define lttng_ust_field_sequence_nowrite_hex lttng_ust_field_sequence_nowrite
#define lttng_ust_field_sequence_network_nowrite lttng_ust_field_sequence_nowrite
#define lttng_ust_field_sequence_network_nowrite_hex lttng_ust_field_sequence_nowrite
#define lttng_ust_field_sequence_text_nowrite lttng_ust_field_sequence_nowrite

/* (label, whether it follows the one before, lowest, highest) */
#define lttng_ust_field_enum_value(label, value) (label, 0, value, value)
#define lttng_ust_field_enum_range(label, lowest, highest) (label, 0, lowest, highest)
#define lttng_ust_field_enum_auto(label) (label, 1, 0, 0)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
