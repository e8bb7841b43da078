// The hooks that -finstrument-functions calls. They are alone in this file, so that a program that defines
// its own does not get them from the static library.

#include "tracer/own_event.hpp"

namespace {

constinit braid::tracer::OwnEvent function_event{"function", "f;address ptr;"};

}  // namespace

extern "C" __attribute__((visibility("default"))) void __cyg_profile_func_enter(void* function,
                                                                                void* /*caller*/) {
    function_event.record(static_cast<void*>(&function), sizeof function);
}

extern "C" __attribute__((visibility("default"))) void __cyg_profile_func_exit(void* function,
                                                                               void* /*caller*/) {
    function_event.record(static_cast<void*>(&function), sizeof function, true);
}
