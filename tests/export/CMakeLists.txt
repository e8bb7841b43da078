braid_add_test(export SOURCES print_test.cpp LIBRARIES braid_print)
add_dependencies(test-export braid)
