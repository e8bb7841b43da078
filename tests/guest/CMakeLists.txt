# The benchmarks use this too.
braid_add_module(test_guest SOURCES guest.cpp LIBRARIES braid_test_support)
add_dependencies(braid_test_guest braid-guest)

# For the linter.
add_library(guest-sources OBJECT EXCLUDE_FROM_ALL programs/busy.c programs/restless.c)
set_target_properties(guest-sources PROPERTIES UNITY_BUILD OFF)

braid_add_test(guest SOURCES driver_test.cpp whole_test.cpp
               LIBRARIES braid_test_decoded braid_test_guest braid_test_recording nlohmann_json::nlohmann_json)
add_dependencies(test-guest braid)
