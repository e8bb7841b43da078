find_package(benchmark REQUIRED)

# Each folder adds its sources and libraries to this one program, so that there is one table.
add_executable(braid-bench EXCLUDE_FROM_ALL support/comparison.cpp support/timing.cpp)
target_include_directories(braid-bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(braid-bench PRIVATE benchmark::benchmark fmt::fmt braid_test_support)
add_dependencies(braid-bench braid)

braid_add_subdirectories()
