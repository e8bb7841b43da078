target_sources(braid-bench PRIVATE execution_bench.cpp)
add_dependencies(braid-bench braid-simulate simulated-programs)
