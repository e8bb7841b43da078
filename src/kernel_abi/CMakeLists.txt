# The names of this processor's system calls, from the compiler's own headers.
execute_process(COMMAND ${CMAKE_C_COMPILER} -dM -E -include sys/syscall.h -x c /dev/null
                OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define SYS_[a-z0-9_]+" calls "${macros}")
list(SORT calls)
list(TRANSFORM calls REPLACE "#define SYS_(.*)" "{\"\\1\", SYS_\\1},\n")
string(JOIN "" calls ${calls})
file(CONFIGURE OUTPUT system_calls.inc CONTENT "${calls}")

braid_add_module(kernel_abi SOURCES system_calls.cpp tracepoint_format.cpp tracing_data.cpp LIBRARIES braid_base)
target_include_directories(braid_kernel_abi PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
