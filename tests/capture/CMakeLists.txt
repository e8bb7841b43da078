braid_add_test(capture SOURCES board_model.cpp board_test.cpp kernel_model.cpp lost_turns_test.cpp options_test.cpp
               recording_test.cpp workload.cpp LIBRARIES braid_board braid_simulator)
