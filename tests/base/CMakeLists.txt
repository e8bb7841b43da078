braid_add_test(base SOURCES escape_test.cpp quantity_test.cpp terminal_test.cpp LIBRARIES braid_base)
