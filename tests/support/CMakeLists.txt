braid_add_module(test_support SOURCES ctf_sample.cpp compiler.cpp files.cpp lttng_session.cpp machine.cpp process.cpp
                 LIBRARIES braid_base)
target_include_directories(braid_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
set_source_files_properties(files.cpp PROPERTIES COMPILE_DEFINITIONS
    "BRAID_SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\";BRAID_BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\"")
if(BRAID_SANITIZERS)
    target_compile_definitions(braid_test_support PRIVATE BRAID_SANITIZED)
endif()
