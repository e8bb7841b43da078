braid_add_test(lttng0 SOURCES lttng0_test.cpp LIBRARIES braid_test_printed)
add_dependencies(test-lttng0 braid)
