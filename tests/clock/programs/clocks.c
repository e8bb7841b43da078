/* Clocks for `--clock function`. */
#include "fickle.h"

static volatile struct fickle* orders;

__attribute__((constructor)) static void load(void) {
    orders = map_fickle();
}

/* 3 GHz, on a machine that has been up for a year. */
__attribute__((visibility("default"))) uint64_t braid_clock(void) {
    const uint64_t now = raw_time();
    const uint64_t steady = 3 * (now + 366ULL * 86400 * 1000000000);
    const uint64_t turn = orders ? orders->turn : 0;
    return turn && now > turn ? steady + orders->jump + orders->extra_rate * (now - turn) : steady;
}

__attribute__((visibility("default"))) uint64_t microseconds(void) {
    return raw_time() / 1000;
}
