/* What a provider's header becomes in the file that creates the probes: a function that writes each class,
 * and records that describe it. src/recording/lttng_records.hpp gives the records' layout. */
#ifndef BRAID_LTTNG_PROVIDER_H
#define BRAID_LTTNG_PROVIDER_H

#include <lttng/braid/site.h>
#include <lttng/braid/walk.h>

#ifdef __cplusplus
extern "C" {
#endif

struct braid_lttng_class {
    const void* record;
    /* Where to find the record of each enumeration that a field uses, then null. */
    const void* const* const* enumerations;
    const char* signature;
    void (*write)(void);
};

/* Offers an event to the sites of the whole process. `level` is a record, or null. Returns what to withdraw.
 */
BRAID_API_ void* braid_lttng_1_provide(const void* event, const struct braid_lttng_class* of,
                                       const void* level);
BRAID_API_ void braid_lttng_1_withdraw(void* provided);
/* Copies up to the first zero, and pads with zeros. */
BRAID_API_ void braid_lttng_1_put_padded(unsigned char* place, const void* text, size_t size);

#ifdef __cplusplus
}
#define BRAID_LTTNG_ASSERT_ static_assert
#else
#define BRAID_LTTNG_ASSERT_ __extension__ _Static_assert
#endif

BRAID_INLINE_ size_t braid_lttng_measure_(const void* items, size_t count, size_t limit) {
    return BRAID_LIKELY_(items && count <= limit) ? count : braid_2_measure_items(items, count, limit);
}

BRAID_INLINE_ size_t braid_lttng_measure_string_(const char* text, size_t limit) {
    const size_t length = BRAID_LIKELY_(text) ? __builtin_strlen(text) : limit;
    return BRAID_LIKELY_(length < limit) ? length : braid_2_measure_text(text, SIZE_MAX, limit);
}

/* Most arrays and texts are a few bytes, which a call would cost more than. ThreadSanitizer must not see the
 * chunk being written, so there the library does it all. */
#ifdef BRAID_UNDER_THREAD_SANITIZER_
#define BRAID_LTTNG_IS_SHORT_(items, size) 0
#else
#define BRAID_LTTNG_IS_SHORT_(items, size) BRAID_LIKELY_((items) && (size) <= 32)
#endif

/* Copies from `step` to twice `step` bytes. */
BRAID_INLINE_ void braid_lttng_copy_ends_(unsigned char* place, const char* items, size_t size, size_t step) {
    __builtin_memcpy(place, items, step);
    __builtin_memcpy(place + size - step, items + size - step, step);
}

/* Returns how many letters came before a zero, or `size`. */
BRAID_INLINE_ size_t braid_lttng_copy_text_(unsigned char* place, const char* text, size_t size) {
    size_t index = 0;
#pragma GCC unroll 4
    for (; index < size; ++index) {
        const char letter = __atomic_load_n(text + index, __ATOMIC_RELAXED);
        if (BRAID_UNLIKELY_(!letter)) break;
        place[index] = (unsigned char)letter;
    }
    return index;
}

BRAID_INLINE_ void braid_lttng_put_(struct braid_cursor* cursor, const void* items, size_t size,
                                    int is_text) {
    unsigned char* const place = cursor->place;
    const char* bytes = (const char*)items;
    cursor->place += size;
    /* Or GCC warns of the sizes that this array cannot have. */
    __asm__("" : "+r"(bytes));
    if (!BRAID_LTTNG_IS_SHORT_(items, size)) {
        (is_text ? braid_lttng_1_put_padded : braid_2_put_items)(place, items, size);
    } else if (is_text) {
        for (size_t index = braid_lttng_copy_text_(place, bytes, size); index < size; ++index) {
            place[index] = 0;
        }
    } else if (size >= 8) {
        if (size > 16) {
            braid_lttng_copy_ends_(place, bytes, size, 16);
        } else {
            braid_lttng_copy_ends_(place, bytes, size, 8);
        }
    } else if (size >= 4) {
        braid_lttng_copy_ends_(place, bytes, size, 4);
    } else if (size >= 2) {
        braid_lttng_copy_ends_(place, bytes, size, 2);
    } else if (size == 1) {
        *place = (unsigned char)*bytes;
    }
}

/* Copies eight letters. Returns zero unless one of them is. */
BRAID_INLINE_ uint64_t braid_lttng_copy_word_(unsigned char* place, const char* text) {
    uint64_t word;
    __builtin_memcpy(&word, text, sizeof word);
    /* What is tested must be what is stored, and not a second reading. */
    __asm__("" : "+r"(word));
    __builtin_memcpy(place, &word, sizeof word);
    return (word - UINT64_MAX / 0xff) & ~word & UINT64_MAX / 0xff * 0x80;
}

/* Another thread may have shortened the text since it was measured; the library copes with that. */
BRAID_INLINE_ void braid_lttng_put_string_(struct braid_cursor* cursor, const char* text, size_t length,
                                           size_t limit) {
    unsigned char* const place = cursor->place;
    const char* letters = text;
    cursor->place += length + 1;
    __asm__("" : "+r"(letters));
    if (BRAID_LTTNG_IS_SHORT_(text, length)) {
        place[length] = 0;
        if (length >= 8) {
            uint64_t zeros = braid_lttng_copy_word_(place + length - 8, letters + length - 8);
            for (size_t index = 0; index < length - 8; index += 8) {
                zeros |= braid_lttng_copy_word_(place + index, letters + index);
            }
            if (BRAID_LIKELY_(!zeros)) return;
        } else if (BRAID_LIKELY_(braid_lttng_copy_text_(place, letters, length) == length)) {
            return;
        }
    }
    braid_2_put_text(place, text, length, limit);
}

/* Beginning an event asks for one cache line ahead, and a long event uses up more. */
BRAID_INLINE_ void braid_lttng_prefetch_(const struct braid_cursor* cursor, size_t size) {
    if (size <= 64) return;
    BRAID_PREFETCH_FOR_WRITE((uintptr_t)cursor->place + 2048);
    BRAID_PREFETCH_FOR_WRITE((uintptr_t)cursor->place + 2048 + 64);
    for (size_t ahead = 128; ahead < size && ahead < 512; ahead += 64) {
        BRAID_PREFETCH_FOR_WRITE((uintptr_t)cursor->place + 2048 + ahead);
    }
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): these macros pass types of any kind */

/* For each kind of field: whether it is written, whether its size varies, and the bytes that it always takes. */
#define BRAID_LTTNG_KIND_braid_number BRAID_KEEP_, 0, 0
#define BRAID_LTTNG_KIND_braid_enum BRAID_KEEP_, 0, 0
#define BRAID_LTTNG_KIND_braid_array BRAID_KEEP_, 0, 0
#define BRAID_LTTNG_KIND_braid_string BRAID_KEEP_, 1, 0
#define BRAID_LTTNG_KIND_braid_sequence BRAID_KEEP_, 1, sizeof(uint32_t)
#define BRAID_LTTNG_KIND_braid_unused BRAID_DROP_, 0, 0
#define BRAID_LTTNG_IF_WRITTEN_(kind) BRAID_FIRST_(BRAID_LTTNG_KIND_##kind)
#define BRAID_LTTNG_THIRD_(...) BRAID_SECOND_(BRAID_REST_(__VA_ARGS__))

#define BRAID_LTTNG_TEXTS_(kind, name, text, type, length, code, ...) BRAID_LTTNG_IF_WRITTEN_(kind)("\0" text "\0" code)
#define BRAID_LTTNG_NUMBERS_(kind, name, text, type, length, ...) \
    BRAID_LTTNG_IF_WRITTEN_(kind)(, BRAID_LTTNG_SIZE_(type), (int64_t)(length))
#define BRAID_LTTNG_FIXED_(kind, name, text, type, length, ...) + sizeof(type) * (length) + BRAID_LTTNG_THIRD_(BRAID_LTTNG_KIND_##kind)
#define BRAID_LTTNG_GROWING_(kind, ...) + BRAID_SECOND_(BRAID_LTTNG_KIND_##kind)
#define BRAID_LTTNG_ENUMS_(kind, ...) BRAID_SECOND_(BRAID_LTTNG_ENUMS_##kind, BRAID_DROP_)(__VA_ARGS__)
#define BRAID_LTTNG_ENUMS_braid_enum ~, BRAID_LTTNG_ENUM_ADDRESS_
#define BRAID_LTTNG_ENUM_ADDRESS_(name, text, type, length, code, value, provider, enumeration, ...) \
    &BRAID_LTTNG_NAME_(enum, provider, enumeration),

/* A cast drops the qualifiers of a type. */
#define BRAID_LTTNG_LOCALS_(kind, ...) BRAID_LTTNG_LOCALS_##kind(__VA_ARGS__)
#define BRAID_LTTNG_LOCALS_braid_unused(name, text, type, length, code, value, ...) if (0) (void)value;
#define BRAID_LTTNG_LOCALS_braid_number(name, text, type, ...) \
    BRAID_LTTNG_ASSERT_(sizeof(type) <= 8, "braid: the field " text " is wider than 64 bits"); \
    __typeof__((type)0) braid_value_##name;
#define BRAID_LTTNG_LOCALS_braid_enum BRAID_LTTNG_LOCALS_braid_number
#define BRAID_LTTNG_LOCALS_braid_string(name, ...) const char* braid_value_##name; size_t braid_count_##name;
#define BRAID_LTTNG_LOCALS_braid_array(name, text, type, ...) \
    BRAID_LTTNG_ASSERT_(sizeof(type) <= 8, "braid: the elements of " text " are wider than 64 bits"); \
    const void* braid_value_##name;
#define BRAID_LTTNG_LOCALS_braid_sequence(name, text, type, length, code, value, is_text, count_type, ...) \
    BRAID_LTTNG_LOCALS_braid_array(name, text, type, ~) \
    __typeof__((count_type)0) braid_given_##name; \
    uint32_t braid_count_##name;

/* Each expression is evaluated once, and before the event is begun: it may take long, or trace. Commas join them
 * and the writing into one full expression, so that a temporary lives until its contents are copied. */
#define BRAID_LTTNG_TAKE_(kind, ...) BRAID_LTTNG_TAKE_##kind(__VA_ARGS__)
#define BRAID_LTTNG_TAKE_braid_unused(...)
#define BRAID_LTTNG_TAKE_braid_number(name, text, type, length, code, value, ...) (void)(braid_value_##name = (type)value),
#define BRAID_LTTNG_TAKE_braid_enum BRAID_LTTNG_TAKE_braid_number
#define BRAID_LTTNG_TAKE_braid_string(name, text, type, length, code, value, ...) \
    (void)(braid_value_##name = (const char*)value), \
    (void)(braid_count_##name = braid_lttng_measure_string_(braid_value_##name, braid_limit)), \
    (void)(braid_size += braid_count_##name),
#define BRAID_LTTNG_TAKE_braid_array(name, text, type, length, code, value, ...) \
    (void)(braid_value_##name = value), \
    (void)braid_lttng_measure_(braid_value_##name, length, SIZE_MAX),
#define BRAID_LTTNG_TAKE_braid_sequence(name, text, type, length, code, value, is_text, count_type, count, ...) \
    BRAID_LTTNG_TAKE_braid_array(name, text, type, 0, code, value, ~) \
    (void)(braid_given_##name = (count_type)count), \
    (void)(braid_count_##name = (uint32_t)braid_lttng_measure_( \
        braid_value_##name, braid_given_##name > 0 ? (size_t)braid_given_##name : 0, braid_limit / sizeof(type))), \
    (void)(braid_size += braid_count_##name * sizeof(type)),

#define BRAID_LTTNG_PUT_(kind, ...) BRAID_LTTNG_PUT_##kind(__VA_ARGS__)
#define BRAID_LTTNG_PUT_braid_unused(...)
#define BRAID_LTTNG_PUT_BYTES_(variable) \
    BRAID_COPY_(braid_at.place, (const void*)&variable, sizeof variable); \
    braid_at.place += sizeof variable;
#define BRAID_LTTNG_PUT_braid_number(name, ...) BRAID_LTTNG_PUT_BYTES_(braid_value_##name)
#define BRAID_LTTNG_PUT_braid_enum BRAID_LTTNG_PUT_braid_number
#define BRAID_LTTNG_PUT_braid_string(name, ...) \
    braid_lttng_put_string_(&braid_at, braid_value_##name, braid_count_##name, braid_limit);
#define BRAID_LTTNG_PUT_braid_array(name, text, type, length, code, value, is_text, ...) \
    braid_lttng_put_(&braid_at, braid_value_##name, sizeof(type) * (length), is_text);
#define BRAID_LTTNG_PUT_braid_sequence(name, text, type, length, code, value, is_text, ...) \
    BRAID_LTTNG_PUT_BYTES_(braid_count_##name) \
    braid_lttng_put_(&braid_at, braid_value_##name, sizeof(type) * braid_count_##name, is_text);

#define BRAID_LTTNG_LABELS_(label, ...) "\0" label
#define BRAID_LTTNG_RANGES_(label, follows, lowest, highest, ...) , follows, (int64_t)(lowest), (int64_t)(highest)

#ifdef __cplusplus
extern "C++" template <size_t count> char (&braid_lttng_count_(const int64_t (&numbers)[count]))[count];
#define BRAID_LTTNG_COUNT_(...) sizeof(braid_lttng_count_({__VA_ARGS__}))
#else
#define BRAID_LTTNG_COUNT_(...) (sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
#endif

/* Records hold no pointers, so `braid list` reads them as they lie. The first number says what a record is. */
#define BRAID_LTTNG_RECORD_(variable, texts, numbers) \
    static const struct { \
        uint32_t magic, word_size, number_count, text_size; \
        int64_t number[BRAID_LTTNG_COUNT_ numbers]; \
        char text[sizeof(texts)]; \
    } variable __attribute__((used, aligned(8), section("braid_lttng"))) = { \
        0x62726C01, sizeof(long), BRAID_LTTNG_COUNT_ numbers, sizeof(texts), {BRAID_KEEP_ numbers}, texts}

#define BRAID_LTTNG_CREATE_ENUM_(provider, name, values) \
    BRAID_LTTNG_RECORD_(BRAID_LTTNG_NAME_(labels, provider, name), \
                        BRAID_LTTNG_TEXT_(provider, name) BRAID_LTTNG_WALK_(LABELS, values), \
                        ('n' BRAID_LTTNG_WALK_(RANGES, values))); \
    const void* const BRAID_LTTNG_NAME_(enum, provider, name) = &BRAID_LTTNG_NAME_(labels, provider, name);

#define BRAID_LTTNG_CLASS_DECLARATION_(provider, name) \
    BRAID_LTTNG_EXTERN_ BRAID_LTTNG_EXPORTED_ const struct braid_lttng_class BRAID_LTTNG_NAME_(class, provider, name)

#define BRAID_LTTNG_CREATE_CLASS_(provider, name, list, fields) \
    BRAID_LTTNG_RECORD_(BRAID_LTTNG_NAME_(layout, provider, name), \
                        BRAID_LTTNG_TEXT_(provider, name) BRAID_LTTNG_WALK_(TEXTS, fields), \
                        ('c' BRAID_LTTNG_WALK_(NUMBERS, fields))); \
    BRAID_WRITING_ static void BRAID_LTTNG_NAME_(write, provider, name) BRAID_LTTNG_WRITE_PARAMETERS_(list) { \
        enum { braid_fixed = 0 BRAID_LTTNG_WALK_(FIXED, fields), braid_growing = 0 BRAID_LTTNG_WALK_(GROWING, fields) }; \
        BRAID_LTTNG_ASSERT_(braid_fixed <= 60000, "braid: the arrays of " BRAID_LTTNG_TEXT_(provider, name) " exceed 60,000 bytes"); \
        BRAID_LTTNG_ASSERT_(sizeof BRAID_LTTNG_NAME_(layout, provider, name).number <= (1 + 2 * 128) * sizeof(int64_t), \
                            "braid: " BRAID_LTTNG_TEXT_(provider, name) " has more than 128 fields"); \
        size_t braid_size = braid_fixed; \
        const size_t braid_limit __attribute__((unused)) = \
            (BRAID_LARGEST_EVENT_ - braid_size) / (braid_growing > 0 ? (size_t)braid_growing : 1); \
        struct braid_cursor braid_at; \
        BRAID_LTTNG_WALK_(LOCALS, fields) \
        BRAID_LTTNG_WALK_(TAKE, fields) __extension__({ \
            const unsigned braid_id = braid_lttng_state_(braid_to); \
            if (BRAID_LIKELY_(braid_id && braid_begin_(&braid_at, &braid_to->site, braid_id, braid_size))) { \
                braid_lttng_prefetch_(&braid_at, braid_size); \
                BRAID_LTTNG_WALK_(PUT, fields) \
                braid_commit_(&braid_at); \
            } \
        }); \
    } \
    static const void* const* const BRAID_LTTNG_NAME_(enums, provider, name)[] = {BRAID_LTTNG_WALK_(ENUMS, fields) 0}; \
    BRAID_LTTNG_CLASS_DECLARATION_(provider, name); \
    const struct braid_lttng_class BRAID_LTTNG_NAME_(class, provider, name) = { \
        &BRAID_LTTNG_NAME_(layout, provider, name), BRAID_LTTNG_NAME_(enums, provider, name), \
        BRAID_LTTNG_SIGNATURE_(list), (void (*)(void))BRAID_LTTNG_NAME_(write, provider, name)};

/* A log level comes after its event, or never, so the event refers to it weakly. */
#define BRAID_LTTNG_CREATE_INSTANCE_(class_provider, class_name, provider, name, list) \
    BRAID_LTTNG_CLASS_DECLARATION_(class_provider, class_name); \
    BRAID_LTTNG_RECORD_(BRAID_LTTNG_NAME_(event, provider, name), \
                        BRAID_LTTNG_TEXT_(provider, name) "\0" BRAID_LTTNG_TEXT_(class_provider, class_name), ('e')); \
    BRAID_LTTNG_EXTERN_ __attribute__((weak, visibility("hidden"))) const void* const BRAID_LTTNG_NAME_(level, provider, name); \
    const char BRAID_LTTNG_NAME_(provided, provider, name) = 1; \
    static void* BRAID_LTTNG_NAME_(offer, provider, name); \
    __attribute__((constructor(101), no_instrument_function)) static void BRAID_LTTNG_NAME_(load, provider, name)(void) { \
        const void* const* volatile braid_level = &BRAID_LTTNG_NAME_(level, provider, name); \
        BRAID_LTTNG_NAME_(offer, provider, name) = braid_lttng_1_provide(&BRAID_LTTNG_NAME_(event, provider, name), \
            &BRAID_LTTNG_NAME_(class, class_provider, class_name), braid_level ? *braid_level : 0); \
    } \
    __attribute__((destructor(101), no_instrument_function)) static void BRAID_LTTNG_NAME_(unload, provider, name)(void) { \
        braid_lttng_1_withdraw(BRAID_LTTNG_NAME_(offer, provider, name)); \
    }

#define BRAID_LTTNG_CREATE_LEVEL_(provider, name, value) \
    BRAID_LTTNG_RECORD_(BRAID_LTTNG_NAME_(severity, provider, name), BRAID_LTTNG_TEXT_(provider, name), ('l', (int64_t)(value))); \
    const void* const BRAID_LTTNG_NAME_(level, provider, name) = &BRAID_LTTNG_NAME_(severity, provider, name);

/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */
/* clang-format on */

#endif
