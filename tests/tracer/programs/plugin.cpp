#include "ticks.h"

#ifdef OTHER_FIELDS
BRAID_EVENT(plugin, loaded, (str, name));
#define LOADED "other"
#else
BRAID_EVENT(plugin, loaded, (u64, number));
#define LOADED 42
#endif

/// A static variable here would stop the library from being unloaded.
__attribute__((visibility("default"))) inline void work_inline(unsigned writer, unsigned first) {
    BRAID_SCOPE("work");
    emit(writer, first, 10);
}

extern "C" __attribute__((visibility("default"))) void work(unsigned writer, unsigned first) {
    if (first == 0) BRAID_TRACE(plugin, loaded, LOADED);
    work_inline(writer, first);
}
