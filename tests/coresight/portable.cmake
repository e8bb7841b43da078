# These need only the library and GoogleTest, so that they also build for other processors.
set(BRAID_CORESIGHT_PORTABLE_TESTS decoder_test.cpp flow_test.cpp frames_test.cpp instruction_test.cpp
                                   packet_test.cpp samples.cpp shortcut_test.cpp)
list(TRANSFORM BRAID_CORESIGHT_PORTABLE_TESTS PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
