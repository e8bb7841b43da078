target_sources(braid-bench PRIVATE execution_bench.cpp guest_bench.cpp)
target_link_libraries(braid-bench PRIVATE braid_test_guest)
add_dependencies(braid-bench braid-simulate simulated-programs)
