// usage: emit-spans COUNT
// Writes that many events from eight threads, all of them ends of spans that nest four deep.

#include <braid/trace.h>
#include <pthread.h>
#include <stdlib.h>

enum { thread_count = 8, events_per_request = 10 };

static void query(void) {
    BRAID_SCOPE("query");
    {
        BRAID_SCOPE("scan");
        {
            BRAID_SCOPE("compare");
        }
    }
}

static void* serve(void* requests) {
    for (uint32_t id = 0; id < *(const uint32_t*)requests; ++id) {
        BRAID_SCOPE("request", (u32, id, id));
        {
            BRAID_SCOPE("parse");
        }
        query();
    }
    return NULL;
}

int main(int count, char** arguments) {
    if (count != 2) return 2;
    uint32_t requests = (uint32_t)(strtoull(arguments[1], NULL, 10) / thread_count / events_per_request);
    pthread_t threads[thread_count];
    for (int index = 0; index < thread_count; ++index) {
        if (pthread_create(&threads[index], NULL, serve, &requests) != 0) return 1;
    }
    for (int index = 0; index < thread_count; ++index) {
        pthread_join(threads[index], NULL);
    }
    return 0;
}
