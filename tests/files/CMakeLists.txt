braid_add_test(files SOURCES constants_test.cpp descriptors_test.cpp privacy_test.cpp strace_test.cpp tracepoints_test.cpp
               LIBRARIES braid_print braid_record braid_recording_reader braid_test_recording nlohmann_json::nlohmann_json)
add_executable(file-user programs/file_user.c)
target_link_libraries(file-user PRIVATE braid::trace Threads::Threads)
set_target_properties(file-user PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
add_dependencies(test-files braid file-user)
