braid_add_test(waits SOURCES processes_test.cpp stacks_test.cpp LIBRARIES braid_record braid_test_recording nlohmann_json::nlohmann_json)
