/* A second version of the example's stable event, with two fields appended. */
#include <braid/trace.h>

enum { cash, card, voucher };

BRAID_EVENT_ABI(shop, paid, (u32, id), (u64, cents), (enum(u8, cash, card, voucher), by), (str, till),
                (native(long), change));

int main(void) {
    BRAID_TRACE(shop, paid, 0x01020304, 5000000000, card, "front", -70000);
    return 0;
}
