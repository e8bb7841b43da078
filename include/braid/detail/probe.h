/* Makes an event site a statically defined (SDT) probe, version 3, for GDB, perf and bpftrace. */
#ifndef BRAID_DETAIL_PROBE_H
#define BRAID_DETAIL_PROBE_H

#include <braid/detail/fields.h>

/* clang-format off */
#if __SIZEOF_POINTER__ == 8
#define BRAID_ADDRESS_ ".8byte "
#else
#define BRAID_ADDRESS_ ".4byte "
#endif

/* Every debugger parses a register. Two processors have too few for twelve arguments. */
#if defined(__i386__) || defined(__arm__)
#define BRAID_OPERAND_ "nor"
#else
#define BRAID_OPERAND_ "r"
#endif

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
#define BRAID_WORD_INTEGER(taken, element) BRAID_VALUE_(taken)
#define BRAID_WORD_POINTER(taken, element) BRAID_VALUE_(taken)
#define BRAID_WORD_ARRAY(taken, element) BRAID_VALUE_(taken)
#define BRAID_WORD_TEXT(taken, element) BRAID_TEXT_DATA_(taken)
#define BRAID_WORD_ITEMS(taken, element) (taken).data
#define BRAID_WORD_REAL(taken, element) \
    (sizeof(element) == 8 && sizeof(long) == 8 ? braid_real_bits_((double)BRAID_VALUE_(taken)) \
                                               : braid_float_bits_((float)BRAID_VALUE_(taken)))
#define BRAID_SIGN_INTEGER(element) ((element)-1 > (element)0 ? 1 : -1)
#define BRAID_SIGN_POINTER(element) 1
#define BRAID_SIGN_ARRAY(element) 1
#define BRAID_SIGN_TEXT(element) 1
#define BRAID_SIGN_ITEMS(element) 1
#define BRAID_SIGN_REAL(element) 1

#define BRAID_SEPARATOR_1 ~, ""
#define BRAID_PART_PROBE_TEXT_(tag, index, ...) BRAID_IF_PROBED_(index)( \
    BRAID_SECOND_(BRAID_SEPARATOR_##index, " ") "%n[size" #index "]@%[value" #index "]")
/* %n prints a constant negated, and without the processor's prefix. */
#define BRAID_PART_PROBE_OPERAND_(tag, index, name, kind, element, ...) BRAID_IF_PROBED_(index)( \
    , [size##index] "n"(-BRAID_SIGN_##kind(element) * (int)sizeof(long)), \
    [value##index] BRAID_OPERAND_((unsigned long)BRAID_WORD_##kind(braid_value_##index, element)))

/* `?` puts the note in its function's section group, so the linker drops both together. */
#define BRAID_PROBE_(provider, name, semaphore, ...) __asm__ __volatile__ __inline__( \
    "771: nop\n" \
    ".ifndef _.stapsdt.base\n" \
    ".pushsection .stapsdt.base,\"aG\",\"progbits\",.stapsdt.base,comdat\n" \
    ".weak _.stapsdt.base\n.hidden _.stapsdt.base\n_.stapsdt.base: .space 1\n.size _.stapsdt.base, 1\n" \
    ".popsection\n.endif\n" \
    ".pushsection .note.stapsdt,\"?\",\"note\"\n.balign 4\n" \
    ".4byte 8, 773f - 772f, 3\n.asciz \"stapsdt\"\n" \
    "772: " BRAID_ADDRESS_ "771b, _.stapsdt.base, " semaphore "\n" \
    ".asciz \"" provider "\"\n.asciz \"" name "\"\n" \
    ".asciz \"" BRAID_FIELDS_(BRAID_PART_PROBE_TEXT_, ~, __VA_ARGS__) "\"\n" \
    "773: .balign 4\n.popsection" \
    : : "n"(0) BRAID_FIELDS_(BRAID_PART_PROBE_OPERAND_, ~, __VA_ARGS__) : "memory")
/* clang-format on */

BRAID_INLINE_ uint64_t braid_float_bits_(float value) {
    uint32_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

#endif
