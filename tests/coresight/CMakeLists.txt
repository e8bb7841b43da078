include(portable.cmake)

# The samples are optimised, and shared with the tests of `braid decode`.
add_library(braid_coresight_samples STATIC samples.cpp)
target_include_directories(braid_coresight_samples PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(braid_coresight_samples PUBLIC braid_coresight)

list(FILTER BRAID_CORESIGHT_PORTABLE_TESTS INCLUDE REGEX _test.cpp)
braid_add_test(coresight SOURCES ${BRAID_CORESIGHT_PORTABLE_TESTS} LIBRARIES braid_coresight_samples)
