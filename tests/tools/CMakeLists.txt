braid_add_test(tools SOURCES checks_test.cpp)
