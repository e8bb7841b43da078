// The hooks that -finstrument-functions calls. They are alone in this file, so that a program that defines
// its own does not get them from the static library.

#include <braid/trace.h>

namespace {

braid_site function_site = BRAID_NEW_SITE_;

unsigned function_id() {
    constexpr int64_t no_numbers[] = {0};
    const unsigned state = BRAID_STATE_(&function_site);
    if (BRAID_LIKELY_(state != BRAID_UNKNOWN_)) return state;
    return braid_1_resolve(&function_site, &braid_1_module, "f;address ptr;", "function", no_numbers, 1);
}

void record_function(unsigned offset, void* function) {
    const unsigned id = function_id();
    braid_cursor cursor;
    if (id == BRAID_OFF_ || !braid_begin_(&cursor, &function_site, id + offset, sizeof function)) return;
    __builtin_memcpy(cursor.place, static_cast<void*>(&function), sizeof function);
    cursor.place += sizeof function;
    braid_commit_(&cursor);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) void __cyg_profile_func_enter(void* function,
                                                                                void* /*caller*/) {
    record_function(0, function);
}

extern "C" __attribute__((visibility("default"))) void __cyg_profile_func_exit(void* function,
                                                                               void* /*caller*/) {
    record_function(1, function);
}
