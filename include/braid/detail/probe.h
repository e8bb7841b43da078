/* Makes an event site an SDT probe, with the event's fields as its arguments. */
#ifndef BRAID_DETAIL_PROBE_H
#define BRAID_DETAIL_PROBE_H

#include <braid/detail/fields.h>
#include <braid/detail/sdt.h>

/* clang-format off */
/* Debuggers take twelve arguments. */
#define BRAID_IF_PROBED_(index) BRAID_SECOND_(BRAID_PROBED_##index, BRAID_DROP_)
#define BRAID_PROBED_1 ~, BRAID_KEEP_
#define BRAID_PROBED_2 ~, BRAID_KEEP_
#define BRAID_PROBED_3 ~, BRAID_KEEP_
#define BRAID_PROBED_4 ~, BRAID_KEEP_
#define BRAID_PROBED_5 ~, BRAID_KEEP_
#define BRAID_PROBED_6 ~, BRAID_KEEP_
#define BRAID_PROBED_7 ~, BRAID_KEEP_
#define BRAID_PROBED_8 ~, BRAID_KEEP_
#define BRAID_PROBED_9 ~, BRAID_KEEP_
#define BRAID_PROBED_10 ~, BRAID_KEEP_
#define BRAID_PROBED_11 ~, BRAID_KEEP_
#define BRAID_PROBED_12 ~, BRAID_KEEP_

/* Each argument is one machine word. GDB cannot parse floating-point operands, so those pass their bits. */
#define BRAID_WORD_INTEGER_KIND(taken, element) BRAID_VALUE_(taken)
#define BRAID_WORD_POINTER_KIND(taken, element) BRAID_VALUE_(taken)
#define BRAID_WORD_ARRAY_KIND(taken, element) BRAID_VALUE_(taken)
#define BRAID_WORD_TEXT_KIND(taken, element) BRAID_TEXT_DATA_(taken)
#define BRAID_WORD_ITEMS_KIND(taken, element) (taken).data
#define BRAID_WORD_REAL_KIND(taken, element) \
    (sizeof(element) == 8 && sizeof(long) == 8 ? braid_real_bits_(BRAID_CAST_(double, BRAID_VALUE_(taken))) \
                                               : braid_float_bits_(BRAID_CAST_(float, BRAID_VALUE_(taken))))
#define BRAID_SIGN_INTEGER_KIND(element) (BRAID_CAST_(element, -1) > BRAID_CAST_(element, 0) ? 1 : -1)
#define BRAID_SIGN_POINTER_KIND(element) 1
#define BRAID_SIGN_ARRAY_KIND(element) 1
#define BRAID_SIGN_TEXT_KIND(element) 1
#define BRAID_SIGN_ITEMS_KIND(element) 1
#define BRAID_SIGN_REAL_KIND(element) 1

#define BRAID_SEPARATOR_1 ~, ""
#define BRAID_PART_PROBE_TEXT_(tag, index, ...) BRAID_IF_PROBED_(index)( \
    BRAID_SECOND_(BRAID_SEPARATOR_##index, " ") BRAID_SDT_TEXT_(index))
#define BRAID_PART_PROBE_OPERAND_(tag, index, name, kind, element, ...) BRAID_IF_PROBED_(index)( \
    BRAID_SDT_OPERANDS_(index, BRAID_SIGN_##kind(element) * __SIZEOF_LONG__, \
                        BRAID_CAST_(unsigned long, BRAID_WORD_##kind(braid_value_##index, element))))

#define BRAID_PROBE_(provider, name, semaphore, ...) \
    BRAID_SDT_(provider, name, semaphore, BRAID_FIELDS_(BRAID_PART_PROBE_TEXT_, ~, __VA_ARGS__), \
               BRAID_FIELDS_(BRAID_PART_PROBE_OPERAND_, ~, __VA_ARGS__))
/* clang-format on */

BRAID_INLINE_ uint64_t braid_float_bits_(float value) {
    uint32_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

#endif
