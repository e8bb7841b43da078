/* Each function emits an event that names it. */
#include <braid/trace.h>
#include <pthread.h>

#include "counted.h"

BRAID_EVENT(test, inside, (str, function));

static volatile unsigned sink;

KEPT static void weigh(void) {
    BRAID_TRACE(test, inside, __func__);
    sink = 1;
}

KEPT static void* pack(void* argument) {
    for (int round = 0; round < 3; ++round) {
        weigh();
        BRAID_TRACE(test, inside, __func__);
    }
    return argument;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, pack, NULL);
    pack(NULL);
    pthread_join(thread, NULL);
    return 0;
}
