braid_add_test(record SOURCES command_test.cpp control_test.cpp harm_test.cpp kernel_test.cpp limits_test.cpp
               loss_test.cpp privilege_test.cpp reach_test.cpp retention_test.cpp write_behind_test.cpp
               LIBRARIES braid_record braid_test_recording)
