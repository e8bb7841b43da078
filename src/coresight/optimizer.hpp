#pragma once

/// Puts `value` in a register and makes the optimiser forget what it knew about it. No instruction results.
/// It is a macro because even an inlined function changes how GCC compiles the ETMv4 loop around it.
#define BRAID_HIDE_FROM_OPTIMIZER(value) asm("" : "+r"(value))

/// The same, and the optimiser forgets what is in memory too, so it loads again what it has stored.
#define BRAID_HIDE_WITH_MEMORY_FROM_OPTIMIZER(value) asm volatile("" : "+r"(value)::"memory")
