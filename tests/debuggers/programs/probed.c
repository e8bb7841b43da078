/* Events for a debugger to stop at. With LIBRARY it is only `sell`, and with CALLER only `main`. */
#include <braid/trace.h>

#ifdef __cplusplus
extern "C" {
#endif
void sell(uint32_t id);
#ifdef __cplusplus
}
#endif

#ifndef CALLER
BRAID_EVENT_ABI(shop, paid, (u32, id), (u64, cents));
BRAID_EVENT(shop, order, (str, item), (i16, change), (f64, price), (bytes, code));
BRAID_EVENT(shop, closed);

__attribute__((noinline)) void sell(uint32_t id) {
    BRAID_TRACE(shop, paid, id, id * 1000000000ULL);
    if (id == 8 && BRAID_ENABLED(shop, order))
        BRAID_TRACE(shop, order, "tea", -3, 2.5, BRAID_SEQUENCE((const uint8_t*)"xy", 2));
    BRAID_TRACE(shop, closed);
}

void only_pay(uint32_t id) {
    BRAID_TRACE(shop, paid, id, 0);
}
#endif

#ifndef LIBRARY
int main(void) {
    sell(7);
    sell(8);
    return 0;
}
#endif
