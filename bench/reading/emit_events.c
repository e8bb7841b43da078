// usage: emit-events COUNT

#include <braid/trace.h>
#include <stdlib.h>

BRAID_EVENT(bench, pair, (u32, id), (u64, value));

int main(int count, char** arguments) {
    if (count != 2) return 2;
    const uint32_t events = (uint32_t)strtoul(arguments[1], NULL, 10);
    for (uint32_t id = 0; id < events; ++id) {
        BRAID_TRACE(bench, pair, id, (uint64_t)id * 2654435761U);
    }
    return 0;
}
