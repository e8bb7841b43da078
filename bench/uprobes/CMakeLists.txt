add_executable(probed-calls EXCLUDE_FROM_ALL probed_calls.c)

target_sources(braid-bench PRIVATE probe_bench.cpp)
target_link_libraries(braid-bench PRIVATE braid_test_recording)
add_dependencies(braid-bench probed-calls)
