braid_add_test(jobs SOURCES jobs_test.cpp kernel_events_test.cpp recordings_test.cpp ../report/script.cpp
               LIBRARIES braid_base braid_test_perf_data braid_test_recording nlohmann_json::nlohmann_json)
add_executable(random-work programs/random_work.c)
# It switches stacks, which the sanitizers would have to be told of.
target_compile_options(random-work PRIVATE -finstrument-functions -fno-sanitize=all)
target_link_libraries(random-work PRIVATE braid::trace)
add_dependencies(test-jobs braid random-work)
