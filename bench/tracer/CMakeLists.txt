pkg_check_modules(LTTNG_UST REQUIRED IMPORTED_TARGET lttng-ust)

add_executable(event-cost EXCLUDE_FROM_ALL event_cost.c)
target_link_libraries(event-cost PRIVATE braid::trace Threads::Threads)
add_executable(event-cost-lttng EXCLUDE_FROM_ALL event_cost.c)
target_compile_definitions(event-cost-lttng PRIVATE WITH_LTTNG)
target_include_directories(event-cost-lttng PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(event-cost-lttng PRIVATE PkgConfig::LTTNG_UST Threads::Threads)

target_sources(braid-bench PRIVATE tracer_bench.cpp)
target_link_libraries(braid-bench PRIVATE braid_test_recording)
add_dependencies(braid-bench event-cost event-cost-lttng)
