braid_add_test(ports SOURCES guest_test.cpp target_test.cpp LIBRARIES braid_test_recording)
