# braid_add_simulated_programs(TARGET TRIPLE): cross-compiles the programs into the folder TARGET, if it can.
function(braid_add_simulated_programs target triple)
    find_program(BRAID_COMPILER_${target} ${triple}-g++)
    if(NOT BRAID_COMPILER_${target})
        return()
    endif()
    set(from ${CMAKE_CURRENT_SOURCE_DIR}/programs)
    set(library -L${target} -lcounted -Wl,-rpath,$ORIGIN)
    add_custom_command(OUTPUT ${target}/calls ${target}/throws ${target}/libcounted.so
        COMMAND ${CMAKE_COMMAND} -E make_directory ${target}
        COMMAND ${triple}-gcc -O2 -g -shared -fPIC ${from}/counted.c -o ${target}/libcounted.so
        COMMAND ${triple}-gcc -O2 -g ${from}/calls.c ${library} -o ${target}/calls
        COMMAND ${triple}-g++ -O2 -g ${from}/throws.cpp ${library} -o ${target}/throws
        DEPENDS ${from}/counted.h ${from}/counted.c ${from}/calls.c ${from}/throws.cpp
        COMMENT "Cross-compiling the programs to simulate for ${target}" VERBATIM)
    target_sources(simulated-programs PRIVATE ${target}/calls)
endfunction()

add_custom_target(simulated-programs)
braid_add_simulated_programs(aarch64 aarch64-linux-gnu)
braid_add_simulated_programs(armv7 arm-linux-gnueabihf)

# For the linter.
add_library(simulated-sources OBJECT EXCLUDE_FROM_ALL
            programs/calls.c programs/counted.c programs/covered.c programs/emits.c programs/hot.c
            programs/inlined.c programs/throws.cpp
            ${PROJECT_SOURCE_DIR}/examples/calls/tea.cpp)
set_target_properties(simulated-sources PROPERTIES UNITY_BUILD OFF)
target_link_libraries(simulated-sources PRIVATE braid_trace_static)

find_library(BRAID_OPENCSD_LIBRARY opencsd_c_api REQUIRED)
braid_add_module(test_decoded SOURCES decoded.cpp LIBRARIES braid_perf braid_simulator braid_test_support GTest::gmock)
target_compile_options(braid_test_decoded PRIVATE -O0)
braid_add_test(simulate SOURCES drop_in_test.cpp ground_truth_test.cpp opencsd_client.cpp profiles_test.cpp
               LIBRARIES braid_test_decoded braid_snapshot braid_test_perf_data nlohmann_json::nlohmann_json
                         ${CMAKE_DL_LIBS})
target_compile_definitions(test-simulate PRIVATE BRAID_OPENCSD_LIBRARY="${BRAID_OPENCSD_LIBRARY}"
                           BRAID_SANITIZERS="${BRAID_SANITIZERS}")
add_dependencies(test-simulate braid braid-simulate braid_opencsd simulated-programs)

if(BRAID_LIBIPT AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_executable(native-throws programs/counted.c programs/throws.cpp)
    set_target_properties(native-throws PROPERTIES UNITY_BUILD OFF)
    target_compile_options(native-throws PRIVATE -g -fno-sanitize=all)
    target_link_options(native-throws PRIVATE -static-pie -fno-sanitize=all)
    pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)
    target_sources(test-simulate PRIVATE intel_pt_encoder.cpp intel_pt_test.cpp)
    target_link_libraries(test-simulate PRIVATE PkgConfig::CAPSTONE)
    add_dependencies(test-simulate native-throws)
endif()
