// The hooks that -finstrument-functions calls. They are alone in this file, so that a program that defines
// its own does not get them from the static library.

#include "recording/description.hpp"
#include "tracer/own_event.hpp"

namespace {

constinit braid::tracer::OwnEvent function_event{"function", braid::recording::function_fields};

uintptr_t number_of(const void* address) {
    return reinterpret_cast<uintptr_t>(address);
}

}  // namespace

// A hook's frame address is the function's stack pointer. With the two return addresses, it tells a reader
// which open functions are this one's callers, and which were left by a jump.

extern "C" __attribute__((visibility("default"))) void __cyg_profile_func_enter(void* function,
                                                                                void* caller) {
    function_event.record(
        false, function, __builtin_dwarf_cfa(), static_cast<uint32_t>(number_of(caller)),
        static_cast<uint16_t>(number_of(__builtin_return_address(0)) - number_of(function)));
}

extern "C" __attribute__((visibility("default"))) void __cyg_profile_func_exit(void* function, void* caller) {
    // A function that jumps here has given up its frame already, which the lowest bit says.
    const bool was_jumped_to = __builtin_return_address(0) == caller;
    function_event.record(true, function,
                          static_cast<uint32_t>(number_of(__builtin_dwarf_cfa()) | was_jumped_to));
}
