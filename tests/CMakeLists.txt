find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
include(GoogleTest)

# braid_add_test(NAME SOURCES file... [LIBRARIES target...]): the program test-NAME, with the label NAME.
function(braid_add_test name)
    cmake_parse_arguments(test "" "" "SOURCES;LIBRARIES" ${ARGN})
    add_executable(test-${name} ${test_SOURCES})
    # Optimising test code costs more time than it saves.
    target_compile_options(test-${name} PRIVATE -O0)
    # Each file would read and instantiate GoogleTest again. GCC takes the files of such a unit for headers.
    set_target_properties(test-${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
    target_compile_options(test-${name} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
    target_link_libraries(test-${name} PRIVATE ${test_LIBRARIES} braid_test_support GTest::gmock
                          GTest::gtest_main ${RAPIDCHECK})
    # Property tests have a fixed seed under CTest. Run a test program by itself for a new one.
    gtest_discover_tests(test-${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                         PROPERTIES LABELS ${name} TIMEOUT 300 ENVIRONMENT RC_PARAMS=seed=1
                                    ENVIRONMENT_MODIFICATION DEBUGINFOD_URLS=unset:)
endfunction()

braid_add_subdirectories()
