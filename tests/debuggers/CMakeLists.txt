# The tests compile this in many ways; the target is for the linter and for perf.
add_executable(probed programs/probed.c)
target_link_libraries(probed PRIVATE braid::trace)

braid_add_test(debuggers SOURCES debuggers_test.cpp)
add_dependencies(test-debuggers braid probed provider-on-braid)
