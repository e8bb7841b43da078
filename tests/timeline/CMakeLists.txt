braid_add_test(timeline SOURCES clock_test.cpp filter_test.cpp model_test.cpp LIBRARIES braid_timeline)
