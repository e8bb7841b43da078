braid_add_module(test_recording SOURCES ../support/babeltrace.cpp ../support/recording.cpp
                 LIBRARIES braid_test_support braid_recording)
add_subdirectory(programs)
braid_add_test(tracer SOURCES catalogue_test.cpp compile_test.cpp crash_test.cpp fields_test.cpp host_test.cpp
               standalone_test.cpp LIBRARIES braid_test_recording)
