# QEMU loads it, so it is never sanitized, and takes the encoder's sources rather than its library.
set(encoder ../simulate/etm4.cpp ../simulate/frames.cpp ../simulate/trace_unit.cpp)
add_library(braid-guest MODULE EXCLUDE_FROM_ALL component.cpp etm.cpp plugin.cpp sinks.cpp ${encoder})
target_include_directories(braid-guest PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tools)
target_compile_options(braid-guest PRIVATE -O2 -fno-sanitize=all)
target_link_options(braid-guest PRIVATE -fno-sanitize=all)
set_target_properties(braid-guest PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12 PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
