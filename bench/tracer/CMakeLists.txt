pkg_check_modules(LTTNG_UST REQUIRED IMPORTED_TARGET lttng-ust)

add_executable(event-cost EXCLUDE_FROM_ALL event_cost.c)
target_link_libraries(event-cost PRIVATE braid::trace Threads::Threads)
add_executable(event-cost-lttng EXCLUDE_FROM_ALL event_cost.c)
target_compile_definitions(event-cost-lttng PRIVATE WITH_LTTNG)
target_include_directories(event-cost-lttng PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(event-cost-lttng PRIVATE PkgConfig::LTTNG_UST Threads::Threads)

add_executable(busy-threads EXCLUDE_FROM_ALL busy_threads.c)
target_link_libraries(busy-threads PRIVATE braid::trace Threads::Threads)
add_executable(call-cost EXCLUDE_FROM_ALL call_cost.c)
target_include_directories(call-cost PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(call-cost PRIVATE -finstrument-functions)

target_sources(braid-bench PRIVATE tracer_bench.cpp)
target_link_libraries(braid-bench PRIVATE braid_test_recording)
add_dependencies(braid-bench busy-threads call-cost event-cost event-cost-lttng)
