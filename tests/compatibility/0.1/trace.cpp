// The events of trace.c in C++17, from its own types, a namespace, a template and an inline function.
#include <braid/trace.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace shop {

enum class Colour : std::int8_t { red, green = 5, blue = -2 };

BRAID_EVENT(app, started);
BRAID_EVENT(app, naturals, (u8, a), (u16, b), (u32, c), (u64, d));
BRAID_EVENT(app, integers, (i8, a), (i16, b), (i32, c), (i64, d));
BRAID_EVENT(app, others, (f32, half), (f64, real), (bool, yes), (str, text), (ptr, address), (long, below),
            (ulong, above));
BRAID_EVENT(app, groups, (bytes, raw), (array(u16, 3), fixed), (sequence(f64), open),
            (enum(i8, Colour::red, Colour::green, Colour::blue), colour));
BRAID_EVENT_ABI(app, paid, (u32, id), (u64, cents), (str, item), (native(long), change));

template <typename Text>
void pay(const Text& item) {
    BRAID_SCOPE(__func__);
    if (BRAID_ENABLED(app, paid)) BRAID_TRACE(app, paid, 7, 250, item, -50L);
}

inline void run() {
    const std::array<std::uint8_t, 2> raw = {0, 255};
    const std::uint16_t fixed[] = {1, 2, 65535};
    const std::vector<double> open = {0.5, -1.25};
    BRAID_SCOPE("run", (i32, depth, 1), (str, why, std::string("because")));
    BRAID_TRACE(app, started);
    BRAID_TRACE(app, naturals, UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX);
    BRAID_TRACE(app, integers, INT8_MIN, INT16_MIN, INT32_MIN, INT64_MIN);
    BRAID_TRACE(app, others, 1.5F, -2.25, true, "thé \"q\"", reinterpret_cast<void*>(0x1234), -70000L,
                70000UL);
    BRAID_TRACE(app, groups, raw, fixed, open, Colour::blue);
    BRAID_BEGIN("request", 42, (u16, port, 80));
    pay(std::string_view("teapot", 3));
    BRAID_END("request", 42);
    BRAID_COUNTER("stock", -3);
    BRAID_COUNTER("total", UINT64_MAX);
    BRAID_COUNTER("load", 0.75);
    BRAID_MARK("done");
    BRAID_MARK("retry %d of %s, %.*s %5.1f %llx %lu %c 100%%", 3, "db", 2, "abc", 2.5, 0xABCDEF0123ULL, 9UL,
               'z');
    BRAID_SNAPSHOT();
}

}  // namespace shop

int main() {
    shop::run();
}
