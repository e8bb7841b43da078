find_path(BRAID_OPENCSD_HEADERS opencsd/c_api/opencsd_c_api.h)
if(NOT BRAID_OPENCSD_HEADERS)
    message(STATUS "OpenCSD's headers are missing, so its drop-in is not built")
    return()
endif()

# It has OpenCSD's name, so it gets a folder of its own that only LD_LIBRARY_PATH reaches.
add_library(braid_opencsd SHARED elements.cpp entry.cpp memory_map.cpp packets.cpp tree.cpp)
set_target_properties(braid_opencsd PROPERTIES OUTPUT_NAME opencsd_c_api SOVERSION 1 UNITY_BUILD ON
                      CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/braid/opencsd)
# Later versions of OpenCSD have values that these headers' enumerations lack.
target_compile_options(braid_opencsd PRIVATE -fno-sanitize=enum)
target_include_directories(braid_opencsd PRIVATE ${PROJECT_SOURCE_DIR}/compat)
target_include_directories(braid_opencsd SYSTEM PRIVATE ${BRAID_OPENCSD_HEADERS})
target_link_libraries(braid_opencsd PRIVATE braid_base braid_coresight fmt::fmt)
braid_limit_exports(braid_opencsd exports.map)
install(TARGETS braid_opencsd LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/braid/opencsd COMPONENT opencsd NAMELINK_SKIP)
