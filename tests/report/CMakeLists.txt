braid_add_test(report SOURCES export_test.cpp hostile_test.cpp interruption_test.cpp report_test.cpp script.cpp
               LIBRARIES braid_test_recording nlohmann_json::nlohmann_json)
# One unit, because each would read the JSON and the test headers again.
set_target_properties(test-report PROPERTIES UNITY_BUILD ON)
target_compile_definitions(test-report PRIVATE BRAID_ARROW="${BRAID_ARROW}")
add_executable(hostile programs/hostile.c)
target_compile_options(hostile PRIVATE -finstrument-functions)
target_link_libraries(hostile PRIVATE braid::trace)
add_dependencies(test-report braid example-shop hostile)
if(TARGET braid-parquet)
    add_dependencies(test-report braid-parquet)
    target_compile_definitions(test-report PRIVATE BRAID_HAS_PARQUET)
endif()
