braid_add_test(export SOURCES print_test.cpp LIBRARIES braid_export)
add_dependencies(test-export braid)
