/* The field macros. Each gives (kind, identifier, name as text, element type, length, code, value, ...),
 * which provider.h walks. The codes are those of src/recording/lttng_records.hpp. */
#ifndef BRAID_LTTNG_FIELDS_H
#define BRAID_LTTNG_FIELDS_H

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): these macros pass types */

/* A name may come from a macro. But `errno` gives an expression and `linux` gives 1, so those stay as spelled. */
#define BRAID_LTTNG_FIELD_(name, ...) \
    BRAID_SECOND_(BRAID_LTTNG_IF_EXPRESSION_ name, BRAID_LTTNG_UNLESS_ONE_)(name, __VA_ARGS__)
#define BRAID_LTTNG_IF_EXPRESSION_(...) ~, BRAID_LTTNG_AS_SPELLED_
#define BRAID_LTTNG_UNLESS_ONE_(name, ...) \
    BRAID_SECOND_(BRAID_LTTNG_IF_NAMED_##name, BRAID_LTTNG_AS_EXPANDED_)(name, __VA_ARGS__)
#define BRAID_LTTNG_IF_NAMED_1 ~, BRAID_LTTNG_AS_SPELLED_
#define BRAID_LTTNG_AS_SPELLED_(name, identifier, text) identifier, text
#define BRAID_LTTNG_AS_EXPANDED_(name, identifier, text) braid_field_##name, #name

#define lttng_ust_field_integer(type, name, ...) \
    (braid_number, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, 1, "i", (__VA_ARGS__))
#define lttng_ust_field_integer_hex(type, name, ...) \
    (braid_number, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, 1, "ix", (__VA_ARGS__))
#define lttng_ust_field_integer_network(type, name, ...) \
    (braid_number, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, 1, "in", (__VA_ARGS__))
#define lttng_ust_field_integer_network_hex(type, name, ...) \
    (braid_number, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, 1, "ixn", (__VA_ARGS__))
#define lttng_ust_field_float(type, name, ...) \
    (braid_number, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, 1, "f", (__VA_ARGS__))
#define lttng_ust_field_string(name, ...) \
    (braid_string, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), char, 1, "s", (__VA_ARGS__))
#define lttng_ust_field_enum(provider, enumeration, type, name, ...) \
    (braid_enum, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, 1, "e" BRAID_LTTNG_TEXT_(provider, enumeration), (__VA_ARGS__), provider, enumeration)
#define lttng_ust_field_array(type, name, items, count) \
    (braid_array, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, count, "a", (items), 0)
#define lttng_ust_field_array_hex(type, name, items, count) \
    (braid_array, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, count, "ax", (items), 0)
#define lttng_ust_field_array_network(type, name, items, count) \
    (braid_array, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, count, "an", (items), 0)
#define lttng_ust_field_array_network_hex(type, name, items, count) \
    (braid_array, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, count, "axn", (items), 0)
#define lttng_ust_field_array_text(type, name, items, count) \
    (braid_array, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, count, "at", (items), 1)
#define lttng_ust_field_sequence(type, name, items, count_type, count) \
    (braid_sequence, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, 0, "q", (items), 0, count_type, (count))
#define lttng_ust_field_sequence_hex(type, name, items, count_type, count) \
    (braid_sequence, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, 0, "qx", (items), 0, count_type, (count))
#define lttng_ust_field_sequence_network(type, name, items, count_type, count) \
    (braid_sequence, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, 0, "qn", (items), 0, count_type, (count))
#define lttng_ust_field_sequence_network_hex(type, name, items, count_type, count) \
    (braid_sequence, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, 0, "qxn", (items), 0, count_type, (count))
#define lttng_ust_field_sequence_text(type, name, items, count_type, count) \
    (braid_sequence, BRAID_LTTNG_FIELD_(name, braid_field_##name, #name), type, 0, "qt", (items), 1, count_type, (count))

/* These exist for LTTng's filters, and are never evaluated. */
#define lttng_ust_field_unused(...) (braid_unused, ~, "", char, 0, "", (__VA_ARGS__))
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
