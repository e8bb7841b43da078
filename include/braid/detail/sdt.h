/* The ELF note of a statically defined (SDT) probe, version 3, for GDB, perf and bpftrace. */
#ifndef BRAID_DETAIL_SDT_H
#define BRAID_DETAIL_SDT_H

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

/* One argument, as text and as operands. `size` is negative for a signed value; %n prints a constant
 * negated, and without the processor's prefix. */
#define BRAID_SDT_TEXT_(index) "%n[size" #index "]@%[value" #index "]"
#define BRAID_SDT_OPERANDS_(index, bytes, word) , [size##index] "n"(-(bytes)), [value##index] BRAID_OPERAND_(word)

/* `?` puts the note in its function's section group, so the linker drops both together. Debuggers need
 * .stapsdt.base, which the empty relocation keeps from --gc-sections. */
#define BRAID_SDT_(provider, name, semaphore, text, ...) __asm__ __volatile__ __inline__( \
    "771: nop\n" \
    ".ifndef _.stapsdt.base\n" \
    ".pushsection .stapsdt.base,\"aG\",\"progbits\",.stapsdt.base,comdat\n" \
    ".weak _.stapsdt.base\n.hidden _.stapsdt.base\n_.stapsdt.base: .space 1\n.size _.stapsdt.base, 1\n" \
    ".popsection\n.endif\n" \
    ".reloc 771b, BFD_RELOC_NONE, _.stapsdt.base\n" \
    ".pushsection .note.stapsdt,\"?\",\"note\"\n.balign 4\n" \
    ".4byte 8, 773f - 772f, 3\n.asciz \"stapsdt\"\n" \
    "772: " BRAID_ADDRESS_ "771b, _.stapsdt.base, " semaphore "\n" \
    ".asciz \"" provider "\"\n.asciz \"" name "\"\n.asciz \"" text "\"\n" \
    "773: .balign 4\n.popsection" \
    : : "n"(0) __VA_ARGS__ : "memory")
/* clang-format on */

#endif
