# The tests' writers use this too.
braid_add_module(perf_layout SOURCES perf_layout.cpp)
target_include_directories(braid_perf_layout PUBLIC ${PROJECT_SOURCE_DIR}/tools)

braid_add_module(simulator SOURCES etm4.cpp frames.cpp images.cpp listing.cpp log.cpp perf_data.cpp perf_file.cpp ptm.cpp qemu.cpp
                 snapshot.cpp trace.cpp trace_unit.cpp LIBRARIES braid_perf_layout braid_symbols)
set_target_properties(braid_simulator PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)

add_executable(braid-simulate main.cpp)
set_target_properties(braid-simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
target_link_libraries(braid-simulate PRIVATE braid_simulator)
