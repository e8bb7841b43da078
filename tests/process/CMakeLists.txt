braid_add_test(process SOURCES mappings_test.cpp LIBRARIES braid_process)
