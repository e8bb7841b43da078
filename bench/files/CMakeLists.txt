target_sources(braid-bench PRIVATE build_bench.cpp)
target_link_libraries(braid-bench PRIVATE braid_test_recording)
