/* Traces before, while and after its provider is loaded, twice over. */
#define LTTNG_UST_TRACEPOINT_DEFINE
#define LTTNG_UST_TRACEPOINT_PROBE_DYNAMIC_LINKAGE
#include <dlfcn.h>

#include "sample.h"

int main(int count, char** arguments) {
    void* provider = NULL;
    for (uint32_t step = 0; step < 5; ++step) {
        lttng_ust_tracepoint(sample, pair, step, 0);
        if (provider) dlclose(provider);
        provider = !provider && count > 1 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    }
    return 0;
}
