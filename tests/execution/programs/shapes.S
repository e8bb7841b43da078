// Code with each shape of call. Tests make up the traces, so none of it ever runs.
// It is built as a program, as another with different code in the same places, as a kernel and as a module.

#define FUNCTION(name, ...) .type name, %function; name: __VA_ARGS__; .size name, . - name

#if defined(KERNEL)

.globl _text, printk
FUNCTION(_text, nop; vector: b entry)
FUNCTION(entry, blr x0; entry_1: eret)
FUNCTION(printk, ret)

#elif defined(MODULE)

#ifdef PLACEHOLDER
.section PLACEHOLDER, "a"
.byte 0
.section .text.device, "ax"
#endif
FUNCTION(read_device, bl printk; read_1: bl from_another_module; read_2: ret)

#else

.globl _start
#ifdef OTHER
FUNCTION(_start, bl other_leaf; nop; b .)
FUNCTION(other_leaf, nop; nop; nop; ret)
#else
FUNCTION(_start, bl main; start_1: svc 0; start_2: b .)
#endif
FUNCTION(main, bl leaf; main_1: blr x0; main_2: svc 0; main_3: ret)
FUNCTION(leaf, nop; leaf_1: ret)
FUNCTION(forward, b leaf)
FUNCTION(handler, ret)
FUNCTION(trampoline, svc 0; trampoline_1: ret)
FUNCTION(prints, bl puts; prints_1: ret)
FUNCTION(spin, bl leaf; spin_1: b spin)
FUNCTION(split, cbz x0, split.cold; split_1: ret)
FUNCTION(split.cold, b split_1)
FUNCTION(descend, cbz x0, 1f; bl setjmp; descend_1: cbz x0, 2f; bl descend; 1: bl longjmp; 2: ret)
FUNCTION(setjmp, ret)
FUNCTION(longjmp, br x30)
FUNCTION(unwound, cbz x0, 1f; bl unwound; ret; 1: bl __cxa_throw; nop; unwound_pad: bl _Unwind_Resume)
FUNCTION(__cxa_throw, ret)
FUNCTION(_Unwind_Resume, ret)
FUNCTION(resolve, br x16)

.section .init, "ax"
FUNCTION(initialise, ret)

#endif
