include(../tracer/programs/programs.cmake)
add_subdirectory(later)

braid_add_program(trace-c-0.1 SOURCES 0.1/trace.c LIBRARIES braid::trace)
braid_add_program(trace-cpp-0.1 SOURCES 0.1/trace.cpp LIBRARIES braid::trace_static)
braid_add_program(lttng-0.1 SOURCES 0.1/lttng.c LIBRARIES braid::lttng)
target_include_directories(lttng-0.1 PRIVATE 0.1)
set(programs trace-c-0.1 trace-cpp-0.1 lttng-0.1)

# These have the libraries' sanitizers, whose C++ part even a C program must link.
foreach(reader timeline.c timeline.cpp binding.cpp coresight.cpp)
    string(REPLACE . - name ${reader})
    add_executable(${name}-0.1 0.1/${reader})
    set_target_properties(${name}-0.1 PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs LINKER_LANGUAGE CXX)
    target_compile_options(${name}-0.1 PRIVATE -O0)
    target_link_libraries(${name}-0.1 PRIVATE $<IF:$<STREQUAL:${name},coresight-cpp>,braid::coresight,braid::timeline>)
    list(APPEND programs ${name}-0.1)
endforeach()
set_target_properties(trace-cpp-0.1 timeline-cpp-0.1 binding-cpp-0.1 PROPERTIES CXX_STANDARD 17)

braid_add_test(compatibility SOURCES layouts.cpp release_test.cpp versions_test.cpp LIBRARIES braid_test_recording)
add_dependencies(test-compatibility ${programs} later-plugin later-scenarios plugin-shared plugin-static scenarios)
