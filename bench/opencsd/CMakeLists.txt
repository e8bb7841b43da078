target_sources(braid-bench PRIVATE drop_in_bench.cpp)
add_dependencies(braid-bench braid-simulate braid_opencsd simulated-programs)
