add_executable(emit-events EXCLUDE_FROM_ALL emit_events.c)
target_link_libraries(emit-events PRIVATE braid::trace)

target_sources(braid-bench PRIVATE reading_bench.cpp)
add_dependencies(braid-bench emit-events)
if(TARGET braid-parquet)
    add_dependencies(braid-bench braid-parquet)
endif()
