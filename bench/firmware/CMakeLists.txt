target_sources(braid-bench PRIVATE itm_bench.cpp)
target_link_libraries(braid-bench PRIVATE braid_test_itm_writer)
