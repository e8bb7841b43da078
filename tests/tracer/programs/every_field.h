/* Uses every macro and field type. It is built as C and as C++, and must record the same in both. */
#include <braid/trace.h>

#include <stdbool.h>

enum colour { red, green = 5, blue = -2 };
enum { corners = 4 };

BRAID_EVENT(test, empty);
BRAID_EVENT(test, unsigned_numbers, (u8, a), (u16, b), (u32, c), (u64, d));
BRAID_EVENT(test, signed_numbers, (i8, a), (i16, b), (i32, c), (i64, d));
BRAID_EVENT(test, others, (f32, single), (f64, double), (bool, yes), (bool, no), (str, struct));
BRAID_EVENT(test, words, (ptr, address), (long, below), (ulong, above));
BRAID_EVENT(test, groups, (bytes, raw), (array(u16, corners), fixed), (sequence(f64), open),
            (enum(i8, red, green, blue), colour));
BRAID_EVENT_ABI(test, stable, (u32, id), (native(long), offset));
BRAID_EVENT(test, widest, (u8, f1), (u8, f2), (u8, f3), (u8, f4), (u8, f5), (u8, f6), (u8, f7), (u8, f8),
            (u8, f9), (u8, f10), (u8, f11), (u8, f12), (u8, f13), (u8, f14), (u8, f15), (u8, f16), (u8, f17),
            (u8, f18), (u8, f19), (u8, f20), (u8, f21), (u8, f22), (u8, f23), (u8, f24), (u8, f25), (u8, f26),
            (u8, f27), (u8, f28), (u8, f29), (u8, f30), (u8, f31), (str, f32));

static int evaluations;

static int evaluate(int value) {
    ++evaluations;
    return value;
}

inline void from_inline_function(unsigned id) {
    BRAID_SCOPE(__func__);
    BRAID_TRACE(test, stable, id, -1L);
}
extern inline void from_inline_function(unsigned id);

/* Returns how many arguments were evaluated. */
static int trace_every_field(void) {
    const uint16_t fixed[corners] = {1, 2, 3, 65535};
    const double open[] = {0.5, -1.25};
    const char unterminated[3] = {'a', 'b', 'c'};
    BRAID_SCOPE("outer", (i32, depth, evaluate(1)), (str, why, "because"));
    BRAID_TRACE(test, empty);
    BRAID_TRACE(test, unsigned_numbers, UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX);
    BRAID_TRACE(test, signed_numbers, INT8_MIN, INT16_MIN, INT32_MIN, INT64_MIN);
    BRAID_TRACE(test, others, 1.5F, 2.25, evaluate(256), false, "thé \"q\"");
    BRAID_TRACE(test, words, (void*)0x1234, -70000L, 70000UL);
    BRAID_TRACE(test, groups, BRAID_BYTES("\x00\xff", 2), fixed, BRAID_SEQUENCE(open, 2), blue);
    from_inline_function(7);
    BRAID_TRACE(test, widest, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
                23, 24, 25, 26, 27, 28, 29, 30, 31, "last");
    BRAID_COUNTER("stock", evaluate(-3));
    BRAID_COUNTER("huge", UINT64_MAX);
    BRAID_COUNTER("load", 0.75);
    BRAID_MARK("retry %d of %s", evaluate(3), "db");
    BRAID_MARK("%.*s %.2s %5.1f %llx %c 100%%", 3, unterminated, unterminated, 2.5, 0xABCDEF0123ULL, 'z');
    BRAID_MARK("plain \"text\"\n");
    BRAID_BEGIN("request", 42, (array(u16, 2), ports, fixed), (enum(u8, red, green), colour, green));
    BRAID_END("request", 42);
    if (BRAID_ENABLED(test, empty)) evaluate(0);
    return evaluations;
}
