/* What a tracepoint is in a file that only calls it: a flag, an SDT probe and a call to its provider.
 * As in <braid/detail/writer.h>, the `1` in each symbol is the version of these layouts. */
#ifndef BRAID_LTTNG_SITE_H
#define BRAID_LTTNG_SITE_H

#include <braid/detail/lists.h>
#include <braid/detail/sdt.h>
#include <braid/detail/writer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One for each tracepoint in each executable or library. */
struct braid_lttng_site {
    struct braid_site site;
    /* Takes the site and the tracepoint's arguments. It is set before the site's state. */
    void (*write)(void);
    const char* name;
    const char* signature;
    struct braid_module* module;
};

/* Finds the provider of an unknown site, and returns the site's new state. */
BRAID_API_ unsigned braid_lttng_1_resolve(struct braid_lttng_site* site) __attribute__((cold));

#ifdef __cplusplus
}
#endif

BRAID_INLINE_ unsigned braid_lttng_state_(struct braid_lttng_site* site) {
    const unsigned state = BRAID_STATE_(&site->site);
    return BRAID_LIKELY_(state != BRAID_UNKNOWN_) ? state : braid_lttng_1_resolve(site);
}

/* Naming the definition is what makes the linker take a provider from an archive or a library. */
BRAID_INLINE_ int braid_lttng_wanted_(struct braid_lttng_site* site, const void* const* definition) {
    if (BRAID_LIKELY_(BRAID_STATE_(&site->site) != BRAID_UNKNOWN_)) return 1;
    __asm__ __volatile__("" : : "r"(definition));
    return braid_lttng_1_resolve(site) || __atomic_load_n(&site->site.flag.half.semaphore, __ATOMIC_RELAXED);
}

/* A probe's argument: the bits of a number or pointer that fits a register, or with no `size` the address. */
BRAID_INLINE_ unsigned long braid_lttng_word_(const volatile void* value, size_t size) {
    unsigned long word = 0;
    if (size == 0) return (unsigned long)value;
    __builtin_memcpy((char*)&word + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof word - size : 0),
                     (const void*)(uintptr_t)value, size);
    return word;
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): these macros pass types of any kind */
#ifdef __cplusplus
/* Provider headers are often inside extern "C". */
extern "C++" {
#include <type_traits>

template <typename Type, bool = std::is_enum<Type>::value>
struct braid_lttng_signed_ : std::is_signed<Type> {};
template <typename Type>
struct braid_lttng_signed_<Type, true> : std::is_signed<typename std::underlying_type<Type>::type> {};
/* The class behind a reference may be incomplete, and then has no size. */
template <typename Type>
using braid_lttng_sized_ = typename std::conditional<std::is_scalar<Type>::value, Type, char>::type;
}
#define BRAID_LTTNG_EXTERN_ extern "C"
#define BRAID_LTTNG_PUBLIC_ extern "C"
#define BRAID_LTTNG_SIZED_(name) braid_lttng_sized_<__typeof__(name)>
#define BRAID_LTTNG_IS_SIGNED_(type) (braid_lttng_signed_<type>::value && !std::is_floating_point<type>::value)
#define BRAID_LTTNG_IS_SCALAR_(name) std::is_scalar<__typeof__(name)>::value
#define BRAID_LTTNG_ADDRESS_(value) __builtin_addressof(value)
#else
#define BRAID_LTTNG_EXTERN_ extern
#define BRAID_LTTNG_PUBLIC_
#define BRAID_LTTNG_SIZED_(name) __typeof__(name)
#define BRAID_LTTNG_IS_SIGNED_(type) (__extension__ _Generic(*(__typeof__(type)*)0, \
    char: (char)-1 < 1, signed char: 1, short: 1, int: 1, long: 1, long long: 1, default: 0))
/* Classes above that of a real number are complex numbers, structures and unions. */
#define BRAID_LTTNG_IS_SCALAR_(value) (__builtin_classify_type(value) <= __builtin_classify_type(0.0))
#define BRAID_LTTNG_ADDRESS_(value) &(value)
#endif
#define BRAID_LTTNG_EXPORTED_ __attribute__((visibility("default")))

/* In bytes, and negative for a signed integer. */
#define BRAID_LTTNG_SIZE_(type) ((int)sizeof(type) * (BRAID_LTTNG_IS_SIGNED_(type) ? -1 : 1))

#define BRAID_LTTNG_NAME_(role, provider, name) BRAID_LTTNG_NAME_NOW_(braid_lttng_##role##_, provider, name)
#define BRAID_LTTNG_NAME_NOW_(prefix, provider, name) prefix##provider##_event_##name
#define BRAID_LTTNG_TEXT_(provider, name) BRAID_QUOTE_(provider) ":" BRAID_QUOTE_(name)

/* Expands `each(index, type, name)` for `(type, name, ...)`, with `between()` between them. An empty list, or
 * `(void)`, gives `none`. */
#define BRAID_LTTNG_PAIRS_(each, between, none, list) BRAID_LTTNG_PAIRS_OPEN_(each, between, none, BRAID_KEEP_ list)
#define BRAID_LTTNG_PAIRS_OPEN_(each, between, none, ...) \
    BRAID_JOIN_(BRAID_LTTNG_PAIRS_, BRAID_COUNT_(~, __VA_ARGS__))(each, between, none, __VA_ARGS__)
#define BRAID_LTTNG_PAIRS_1(e, b, none, nothing) none
#define BRAID_LTTNG_PAIRS_2(e, b, none, t, n) e(1, t, n)
#define BRAID_LTTNG_PAIRS_4(e, b, none, t, n, ...) e(2, t, n) b() BRAID_LTTNG_PAIRS_2(e, b, none, __VA_ARGS__)
#define BRAID_LTTNG_PAIRS_6(e, b, none, t, n, ...) e(3, t, n) b() BRAID_LTTNG_PAIRS_4(e, b, none, __VA_ARGS__)
#define BRAID_LTTNG_PAIRS_8(e, b, none, t, n, ...) e(4, t, n) b() BRAID_LTTNG_PAIRS_6(e, b, none, __VA_ARGS__)
#define BRAID_LTTNG_PAIRS_10(e, b, none, t, n, ...) e(5, t, n) b() BRAID_LTTNG_PAIRS_8(e, b, none, __VA_ARGS__)
#define BRAID_LTTNG_PAIRS_12(e, b, none, t, n, ...) e(6, t, n) b() BRAID_LTTNG_PAIRS_10(e, b, none, __VA_ARGS__)
#define BRAID_LTTNG_PAIRS_14(e, b, none, t, n, ...) e(7, t, n) b() BRAID_LTTNG_PAIRS_12(e, b, none, __VA_ARGS__)
#define BRAID_LTTNG_PAIRS_16(e, b, none, t, n, ...) e(8, t, n) b() BRAID_LTTNG_PAIRS_14(e, b, none, __VA_ARGS__)
#define BRAID_LTTNG_PAIRS_18(e, b, none, t, n, ...) e(9, t, n) b() BRAID_LTTNG_PAIRS_16(e, b, none, __VA_ARGS__)
#define BRAID_LTTNG_PAIRS_20(e, b, none, t, n, ...) e(10, t, n) b() BRAID_LTTNG_PAIRS_18(e, b, none, __VA_ARGS__)

#define BRAID_LTTNG_COMMA_() ,
#define BRAID_LTTNG_SPACE_() " "
#define BRAID_LTTNG_PARAMETER_(index, type, name) type name
#define BRAID_LTTNG_NEXT_PARAMETER_(index, type, name) , type name __attribute__((unused))
#define BRAID_LTTNG_NEXT_ARGUMENT_(index, type, name) , name
#define BRAID_LTTNG_TYPE_TEXT_(index, type, name) #type ";"
#define BRAID_LTTNG_SDT_TEXT_(index, type, name) BRAID_SDT_TEXT_(index)
#define BRAID_LTTNG_FITS_(name) (BRAID_LTTNG_IS_SCALAR_(name) && sizeof(BRAID_LTTNG_SIZED_(name)) <= sizeof(long))
#define BRAID_LTTNG_SDT_OPERANDS_(index, type, name) BRAID_SDT_OPERANDS_(index, \
    BRAID_LTTNG_FITS_(name) ? BRAID_LTTNG_SIZE_(BRAID_LTTNG_SIZED_(name)) : (int)sizeof(long), \
    braid_lttng_word_((const volatile void*)BRAID_LTTNG_ADDRESS_(name), BRAID_LTTNG_FITS_(name) ? sizeof(BRAID_LTTNG_SIZED_(name)) : 0))

#define BRAID_LTTNG_SIGNATURE_(list) BRAID_LTTNG_PAIRS_(BRAID_LTTNG_TYPE_TEXT_, BRAID_DROP_, "", list)
#define BRAID_LTTNG_WRITE_PARAMETERS_(list) \
    (struct braid_lttng_site* braid_to BRAID_LTTNG_PAIRS_(BRAID_LTTNG_NEXT_PARAMETER_, BRAID_DROP_, , list))
#define BRAID_LTTNG_CALLER_(provider, name, list) BRAID_INLINE_ void BRAID_LTTNG_NAME_(call, provider, name)( \
    BRAID_LTTNG_PAIRS_(BRAID_LTTNG_PARAMETER_, BRAID_LTTNG_COMMA_, void, list))

#ifdef BRAID_DISABLE

#define BRAID_LTTNG_UNUSED_(index, type, name) (void)name;
#define BRAID_LTTNG_ENABLED_(provider, name) 0
#define BRAID_LTTNG_DECLARE_(provider, name, list) \
    BRAID_LTTNG_CALLER_(provider, name, list) { BRAID_LTTNG_PAIRS_(BRAID_LTTNG_UNUSED_, BRAID_DROP_, , list) }

#else

#define BRAID_LTTNG_ENABLED_(provider, name) (BRAID_FLAGGED_(&BRAID_LTTNG_NAME_(site, provider, name).site) && \
    braid_lttng_wanted_(&BRAID_LTTNG_NAME_(site, provider, name), &BRAID_LTTNG_NAME_(defined, provider, name)))

#define BRAID_LTTNG_DECLARE_(provider, name, list) \
    BRAID_LTTNG_EXTERN_ BRAID_LTTNG_EXPORTED_ const void* const BRAID_LTTNG_NAME_(defined, provider, name); \
    BRAID_LTTNG_EXTERN_ __attribute__((weak, visibility("hidden"))) \
        struct braid_lttng_site BRAID_LTTNG_NAME_(site, provider, name); \
    __attribute__((used)) struct braid_lttng_site BRAID_LTTNG_NAME_(site, provider, name) = { \
        BRAID_NEW_SITE_, 0, BRAID_LTTNG_TEXT_(provider, name), BRAID_LTTNG_SIGNATURE_(list), &braid_2_module}; \
    typedef void (*BRAID_LTTNG_NAME_(writer, provider, name)) BRAID_LTTNG_WRITE_PARAMETERS_(list); \
    BRAID_LTTNG_CALLER_(provider, name, list) { \
        struct braid_lttng_site* const braid_here = &BRAID_LTTNG_NAME_(site, provider, name); \
        BRAID_SDT_(BRAID_QUOTE_(provider), BRAID_QUOTE_(name), BRAID_QUOTE_(BRAID_LTTNG_NAME_(site, provider, name)), \
                   BRAID_LTTNG_PAIRS_(BRAID_LTTNG_SDT_TEXT_, BRAID_LTTNG_SPACE_, "", list), \
                   BRAID_LTTNG_PAIRS_(BRAID_LTTNG_SDT_OPERANDS_, BRAID_DROP_, , list)); \
        if (BRAID_LIKELY_(braid_lttng_state_(braid_here))) \
            ((BRAID_LTTNG_NAME_(writer, provider, name))__atomic_load_n(&braid_here->write, __ATOMIC_RELAXED))( \
                braid_here BRAID_LTTNG_PAIRS_(BRAID_LTTNG_NEXT_ARGUMENT_, BRAID_DROP_, , list)); \
    }

#endif
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */
/* clang-format on */

#endif
