/* Every macro and field type of <braid/trace.h>, in C11. */
#include <braid/trace.h>

#include <stdbool.h>
#include <unistd.h>

enum colour { red, green = 5, blue = -2 };

BRAID_EVENT(app, started);
BRAID_EVENT(app, naturals, (u8, a), (u16, b), (u32, c), (u64, d));
BRAID_EVENT(app, integers, (i8, a), (i16, b), (i32, c), (i64, d));
BRAID_EVENT(app, others, (f32, half), (f64, real), (bool, yes), (str, text), (ptr, address), (long, below),
            (ulong, above));
BRAID_EVENT(app, groups, (bytes, raw), (array(u16, 3), fixed), (sequence(f64), open),
            (enum(i8, red, green, blue), colour));
BRAID_EVENT_ABI(app, paid, (u32, id), (u64, cents), (str, item), (native(long), change));

int main(void) {
    const uint16_t fixed[] = {1, 2, 65535};
    const double open[] = {0.5, -1.25};
    BRAID_SCOPE("run", (i32, depth, 1), (str, why, "because"));
    BRAID_TRACE(app, started);
    BRAID_TRACE(app, naturals, UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX);
    BRAID_TRACE(app, integers, INT8_MIN, INT16_MIN, INT32_MIN, INT64_MIN);
    BRAID_TRACE(app, others, 1.5F, -2.25, true, "thé \"q\"", (void*)0x1234, -70000L, 70000UL);
    BRAID_TRACE(app, groups, BRAID_BYTES("\x00\xff", 2), fixed, BRAID_SEQUENCE(open, 2), blue);
    BRAID_BEGIN("request", 42, (u16, port, 80));
    {
        BRAID_SCOPE("pay");
        (void)getppid();
        if (BRAID_ENABLED(app, paid)) BRAID_TRACE(app, paid, 7, 250, "tea", -50L);
    }
    BRAID_END("request", 42);
    BRAID_COUNTER("stock", -3);
    BRAID_COUNTER("total", UINT64_MAX);
    BRAID_COUNTER("load", 0.75);
    BRAID_MARK("done");
    BRAID_MARK("retry %d of %s, %.*s %5.1f %llx %lu %c 100%%", 3, "db", 2, "abc", 2.5, 0xABCDEF0123ULL, 9UL,
               'z');
    BRAID_SNAPSHOT();
    return 0;
}
