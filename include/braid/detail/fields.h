/* The field types, and the code that each contributes to an event. */
#ifndef BRAID_DETAIL_FIELDS_H
#define BRAID_DETAIL_FIELDS_H

#include <braid/detail/lists.h>
#include <braid/detail/values.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): these macros pass types and fragments of expressions */

/* A type is: kind, element, detail, whether its size varies by machine, label, description, (numbers).
 * The description is what the library parses. Values that only the compiler knows go in the numbers. */
#define BRAID_PLAIN_(kind, element, suffix, word) kind, element, suffix, BRAID_DROP_, word, word, ()
#define BRAID_NATIVE_(kind, element, word) kind, element, BRAID_WORD_SUFFIX_, BRAID_KEEP_, word, word, ()
#if __SIZEOF_LONG__ == 8
#define BRAID_WORD_SUFFIX_ 64
#else
#define BRAID_WORD_SUFFIX_ 32
#endif

#define BRAID_TYPE_u8 BRAID_PLAIN_(INTEGER_KIND, uint8_t, 8, "u8")
#define BRAID_TYPE_u16 BRAID_PLAIN_(INTEGER_KIND, uint16_t, 16, "u16")
#define BRAID_TYPE_u32 BRAID_PLAIN_(INTEGER_KIND, uint32_t, 32, "u32")
#define BRAID_TYPE_u64 BRAID_PLAIN_(INTEGER_KIND, uint64_t, 64, "u64")
#define BRAID_TYPE_i8 BRAID_PLAIN_(INTEGER_KIND, int8_t, 8, "i8")
#define BRAID_TYPE_i16 BRAID_PLAIN_(INTEGER_KIND, int16_t, 16, "i16")
#define BRAID_TYPE_i32 BRAID_PLAIN_(INTEGER_KIND, int32_t, 32, "i32")
#define BRAID_TYPE_i64 BRAID_PLAIN_(INTEGER_KIND, int64_t, 64, "i64")
#define BRAID_TYPE_f32 BRAID_PLAIN_(REAL_KIND, float, f32, "f32")
#define BRAID_TYPE_f64 BRAID_PLAIN_(REAL_KIND, double, f64, "f64")
#define BRAID_TYPE_bool BRAID_PLAIN_(INTEGER_KIND, BRAID_BOOL_, 8, "bool")
#define BRAID_TYPE__Bool BRAID_TYPE_bool
#define BRAID_TYPE_str BRAID_PLAIN_(TEXT_KIND, char, 8, "str")
#define BRAID_TYPE_bytes BRAID_PLAIN_(ITEMS_KIND, uint8_t, 8, "bytes")
#define BRAID_TYPE_ptr BRAID_NATIVE_(POINTER_KIND, uintptr_t, "ptr")
#define BRAID_TYPE_long BRAID_NATIVE_(INTEGER_KIND, long, "long")
#define BRAID_TYPE_ulong BRAID_NATIVE_(INTEGER_KIND, unsigned long, "ulong")
#define BRAID_TYPE_array(type, length) BRAID_WRAP_(BRAID_ARRAY_OF_, length, BRAID_KNOWN_(BRAID_TYPE_##type))
#define BRAID_TYPE_sequence(type) BRAID_WRAP_(BRAID_SEQUENCE_OF_, ~, BRAID_KNOWN_(BRAID_TYPE_##type))
#define BRAID_TYPE_enum(type, ...) BRAID_WRAP_(BRAID_ENUM_OF_, (__VA_ARGS__), BRAID_KNOWN_(BRAID_TYPE_##type))
#define BRAID_TYPE_native(type) BRAID_WRAP_(BRAID_NATIVE_OF_, ~, BRAID_KNOWN_(BRAID_TYPE_##type))

/* A name that is no type stays one argument. It gets a stand-in, so that the only error is the one that says so. */
#define BRAID_KNOWN_(...) BRAID_EIGHTH_(__VA_ARGS__, BRAID_AS_GIVEN_, ~, ~, ~, ~, ~, BRAID_STAND_IN_, ~)(__VA_ARGS__)
#define BRAID_EIGHTH_(a, b, c, d, e, f, g, eighth, ...) eighth
#define BRAID_AS_GIVEN_(...) __VA_ARGS__
#define BRAID_STAND_IN_(...) INTEGER_KIND, uint8_t, 8, BRAID_NO_TYPE_, "u8", "u8", ()
#define BRAID_NO_TYPE_(...)
#define BRAID_PART_KNOWN_(tag, index, name, kind, element, detail, varies, ...) BRAID_REFUSE_IF_##varies(#name)
#define BRAID_REFUSE_IF_BRAID_KEEP_(name)
#define BRAID_REFUSE_IF_BRAID_DROP_(name)
#define BRAID_REFUSE_IF_BRAID_NO_TYPE_(name) BRAID_ASSERT_(0, "braid: the field " name " has an unknown type; use " \
    "u8 to u64, i8 to i64, f32, f64, bool, str, ptr, long, ulong, bytes, array, sequence or enum");

#define BRAID_WRAP_(wrap, ...) wrap(__VA_ARGS__)
#define BRAID_ARRAY_OF_(length, kind, element, detail, varies, label, text, numbers) \
    ARRAY_KIND, BRAID_ELEMENT_##kind(element), (length), varies, "array" label, "array " text, (, length BRAID_KEEP_ numbers)
#define BRAID_SEQUENCE_OF_(unused, kind, element, detail, varies, label, text, numbers) \
    ITEMS_KIND, BRAID_ELEMENT_##kind(element), detail, varies, "sequence" label, "sequence " text, numbers
#define BRAID_ENUM_OF_(enumerators, kind, element, detail, varies, label, text, numbers) \
    kind, element, detail, varies, "enum" label, "enum " text " " BRAID_QUOTE_ enumerators, (, BRAID_KEEP_ enumerators)
#define BRAID_NATIVE_OF_(unused, kind, element, detail, varies, ...) kind, element, detail, BRAID_ACCEPT_##varies, __VA_ARGS__
#define BRAID_ACCEPT_BRAID_KEEP_ BRAID_DROP_
#define BRAID_ACCEPT_BRAID_DROP_ BRAID_DROP_
#define BRAID_ACCEPT_BRAID_NO_TYPE_ BRAID_NO_TYPE_
#define BRAID_ELEMENT_INTEGER_KIND(element) element
#define BRAID_ELEMENT_REAL_KIND(element) element
#define BRAID_ELEMENT_POINTER_KIND(element) element
#define BRAID_ELEMENT_TEXT_KIND(element) braid_array_elements_must_be_numbers
#define BRAID_ELEMENT_ITEMS_KIND(element) braid_array_elements_must_be_numbers
#define BRAID_ELEMENT_ARRAY_KIND(element) braid_array_elements_must_be_numbers

/* Expands `part(tag, index, name, TYPE...)` for each `(type, name)` or `(type, name, value)` after the head. */
#define BRAID_FIELDS_(part, tag, ...) BRAID_EACH_(BRAID_FIELD_, (part, tag), __VA_ARGS__)
#define BRAID_FIELD_(context, index, field) BRAID_FIELD_OPEN_(BRAID_KEEP_ context, index, BRAID_KEEP_ field, ~)
#define BRAID_FIELD_OPEN_(...) BRAID_FIELD_NOW_(__VA_ARGS__)
#define BRAID_FIELD_NOW_(part, tag, index, type, name, ...) \
    BRAID_FIELD_CALL_(part, tag, index, name, BRAID_KNOWN_(BRAID_TYPE_##type))
#define BRAID_FIELD_CALL_(part, ...) part(__VA_ARGS__)

#define BRAID_PART_TEXT_(tag, index, name, kind, element, detail, varies, label, text, numbers) #name " " text ";"
#define BRAID_PART_LABEL_(tag, index, name, kind, element, detail, varies, label, ...) "." #name "." label
#define BRAID_PART_NUMBERS_(tag, index, name, kind, element, detail, varies, label, text, numbers) BRAID_KEEP_ numbers
#define BRAID_PART_MEMBER_(tag, index, name, ...) char field_##name;
#define BRAID_PART_PARAMETER_(tag, index, name, kind, element, detail, ...) \
    , BRAID_TAKES_##kind(element, detail) braid_value_##index
#define BRAID_PART_ARGUMENT_(tag, index, ...) , braid_value_##index
#define BRAID_PART_UNUSED_(tag, index, ...) (void)braid_value_##index;

/* By kind: the bytes that are always there, whether more follow, how many, and how all are written. */
#define BRAID_PART_SIZE_(tag, index, name, kind, element, detail, ...) + BRAID_SIZE_##kind(element, detail)
#define BRAID_SIZE_INTEGER_KIND(element, detail) sizeof(element)
#define BRAID_SIZE_REAL_KIND BRAID_SIZE_INTEGER_KIND
#define BRAID_SIZE_POINTER_KIND BRAID_SIZE_INTEGER_KIND
#define BRAID_SIZE_ARRAY_KIND(element, length) sizeof(element) * length
#define BRAID_SIZE_TEXT_KIND(element, detail) 1
#define BRAID_SIZE_ITEMS_KIND(element, detail) sizeof(uint32_t)

#define BRAID_PART_GROWS_(tag, index, name, kind, ...) BRAID_GROWS_##kind
#define BRAID_GROWS_INTEGER_KIND
#define BRAID_GROWS_REAL_KIND
#define BRAID_GROWS_POINTER_KIND
#define BRAID_GROWS_ARRAY_KIND
#define BRAID_GROWS_TEXT_KIND + 1
#define BRAID_GROWS_ITEMS_KIND + 1

#define BRAID_PART_MEASURE_(tag, index, name, kind, element, detail, ...) \
    BRAID_MEASURE_##kind(braid_value_##index, braid_count_##index, element, detail)
#define BRAID_MEASURE_INTEGER_KIND(...)
#define BRAID_MEASURE_REAL_KIND(...)
#define BRAID_MEASURE_POINTER_KIND(...)
#define BRAID_MEASURE_ARRAY_KIND(taken, kept, element, length) \
    if (BRAID_UNLIKELY_(!BRAID_VALUE_(taken))) braid_2_measure_items(BRAID_NULL_, length, 0);
#define BRAID_MEASURE_TEXT_KIND(taken, kept, element, detail) \
    const size_t kept = braid_2_measure_text(BRAID_TEXT_DATA_(taken), BRAID_TEXT_COUNT_(taken), braid_limit); \
    braid_size += kept;
#define BRAID_MEASURE_ITEMS_KIND(taken, kept, element, detail) \
    const size_t kept = braid_2_measure_items((taken).data, (taken).count, braid_limit / sizeof(element)); \
    braid_size += kept * sizeof(element);

#define BRAID_PART_PUT_(tag, index, name, kind, element, detail, ...) \
    BRAID_PUT_##kind(braid_value_##index, braid_count_##index, element, detail)
#define BRAID_PUT_(type, value) { \
        const type braid_stored = BRAID_CAST_(type, value); \
        BRAID_COPY_(braid_at.place, &braid_stored, sizeof braid_stored); \
        braid_at.place += sizeof braid_stored; \
    }
#define BRAID_PUT_INTEGER_KIND(taken, kept, element, detail) BRAID_PUT_(element, BRAID_VALUE_(taken))
#define BRAID_PUT_REAL_KIND BRAID_PUT_INTEGER_KIND
#define BRAID_PUT_POINTER_KIND BRAID_PUT_INTEGER_KIND
#define BRAID_PUT_ARRAY_KIND(taken, kept, element, length) \
    braid_2_put_items(braid_at.place, BRAID_VALUE_(taken), sizeof(element) * length); \
    braid_at.place += sizeof(element) * length;
#define BRAID_PUT_TEXT_KIND(taken, kept, element, detail) \
    braid_2_put_text(braid_at.place, BRAID_TEXT_DATA_(taken), kept, braid_limit); \
    braid_at.place += kept + 1;
#define BRAID_PUT_ITEMS_KIND(taken, kept, element, detail) \
    BRAID_PUT_(uint32_t, kept) \
    braid_2_put_items(braid_at.place, (taken).data, kept * sizeof(element)); \
    braid_at.place += kept * sizeof(element);

#define BRAID_CHECK_FIELDS_(...) \
    BRAID_FIELDS_(BRAID_PART_KNOWN_, ~, __VA_ARGS__) \
    BRAID_ASSERT_(sizeof(BRAID_QUOTE_(BRAID_COUNT_(__VA_ARGS__))) < sizeof("MANY"), "braid: more than 32 fields"); \
    BRAID_ASSERT_((0 BRAID_FIELDS_(BRAID_PART_SIZE_, ~, __VA_ARGS__)) + 1 <= 32768, "braid: arrays exceed 32 KiB")

/* Writes the values `braid_value_N` as one event. Strings and sequences share what the others leave. */
#define BRAID_WRITE_(site, id, ...) BRAID_WRITE_AND_(0, (void)0, site, id, __VA_ARGS__)
#define BRAID_WRITE_AND_(last_size, put_last, site, id, ...) { \
        size_t braid_size = last_size BRAID_FIELDS_(BRAID_PART_SIZE_, ~, __VA_ARGS__); \
        const size_t braid_growing = 0 BRAID_FIELDS_(BRAID_PART_GROWS_, ~, __VA_ARGS__); \
        const size_t braid_limit = (BRAID_LARGEST_EVENT_ - braid_size) / (braid_growing + !braid_growing); \
        struct braid_cursor braid_at; \
        (void)braid_limit; \
        BRAID_FIELDS_(BRAID_PART_MEASURE_, ~, __VA_ARGS__) \
        if (BRAID_LIKELY_(braid_begin_(&braid_at, site, id, braid_size))) { \
            BRAID_FIELDS_(BRAID_PART_PUT_, ~, __VA_ARGS__) \
            put_last; \
            braid_commit_(&braid_at); \
        } \
    }

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
