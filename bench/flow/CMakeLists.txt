target_sources(braid-bench PRIVATE flow_bench.cpp)
add_dependencies(braid-bench braid-simulate simulated-programs)
