target_sources(braid-bench PRIVATE providers.cpp)
add_dependencies(braid-bench provider-on-braid provider-on-lttng)
