/* Chooses the port that reads this processor's counter. docs/porting.md says how to add one. */
#ifndef BRAID_DETAIL_COUNTER_H
#define BRAID_DETAIL_COUNTER_H

#include <stdint.h>

#define BRAID_INLINE_ static inline __attribute__((always_inline, no_instrument_function, unused))

/* Programs are built with -Wold-style-cast, -Wzero-as-null-pointer-constant and GCC's -Wuseless-cast too. */
#ifndef __clang__
#pragma GCC system_header
#endif
#ifdef __cplusplus
extern "C++" {
template <typename Type>
using braid_type_ = Type;
}
#define BRAID_CAST_(type, value) braid_type_<type>(value)
#define BRAID_NULL_ nullptr
#else
#define BRAID_CAST_(type, value) ((type)(value))
#define BRAID_NULL_ 0
#endif

#if defined(BRAID_PORT)
#include BRAID_PORT
#elif defined(__x86_64__) || defined(__i386__)
#include <braid/ports/x86.h>
#elif defined(__aarch64__)
#include <braid/ports/aarch64.h>
#elif defined(__arm__) && __ARM_ARCH >= 7
#include <braid/ports/armv7.h>
#elif defined(__powerpc__)
#include <braid/ports/powerpc.h>
#elif defined(__riscv) && __riscv_xlen == 64
#include <braid/ports/riscv64.h>
#else
#include <braid/ports/generic.h>
#endif

#ifndef BRAID_PREFETCH_FOR_WRITE
#define BRAID_PREFETCH_FOR_WRITE(address) __builtin_prefetch(BRAID_CAST_(const void*, address), 1)
#endif

#endif
