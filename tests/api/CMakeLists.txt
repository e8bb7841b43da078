braid_add_test(api SOURCES library_test.cpp LIBRARIES braid::timeline)
add_dependencies(test-api braid read-timeline)
