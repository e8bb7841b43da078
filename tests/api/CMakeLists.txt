braid_add_test(api SOURCES library_test.cpp shrinking_test.cpp
               LIBRARIES braid_test_recording braid::timeline braid_symbols braid_test_perf_data braid_test_trace_dat)
add_dependencies(test-api braid read-timeline)

braid_add_test(binding SOURCES binding_test.cpp LIBRARIES braid::timeline braid_test_trace_dat)

add_executable(later-shop programs/later_shop.c)
target_link_libraries(later-shop PRIVATE braid::trace)
braid_add_test(versions SOURCES versions_test.cpp LIBRARIES braid::timeline braid_test_recording)
add_dependencies(test-versions braid later-shop read-payments)
