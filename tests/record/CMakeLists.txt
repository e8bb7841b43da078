braid_add_test(record SOURCES account_test.cpp command_test.cpp control_test.cpp harm_test.cpp jumps_test.cpp kernel_test.cpp
               limits_test.cpp loss_test.cpp lossless_test.cpp names_test.cpp privilege_test.cpp reach_test.cpp
               retention_test.cpp write_behind_test.cpp
               LIBRARIES braid_record braid_test_recording nlohmann_json::nlohmann_json)
