target_sources(braid-bench PRIVATE stacks_bench.cpp)
