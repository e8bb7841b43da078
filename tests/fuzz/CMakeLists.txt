braid_add_module(fuzz SOURCES target.cpp LIBRARIES braid_test_support)
braid_add_module(fuzz_model SOURCES model.cpp LIBRARIES braid_analysis braid_fuzz)
braid_add_test(fuzz SOURCES property_test.cpp LIBRARIES braid_fuzz)
braid_add_module(fuzz_main SOURCES main.cpp LIBRARIES braid_fuzz)
add_custom_target(fuzzers)

# braid_add_fuzz_targets(AREA SOURCES file... LIBRARIES target...): adds the targets that the files define to
# test-fuzz and, in the `fuzz` preset, to the program fuzz-AREA.
function(braid_add_fuzz_targets area)
    cmake_parse_arguments(fuzz "" "" "SOURCES;LIBRARIES" ${ARGN})
    add_library(braid_fuzz_${area} OBJECT ${fuzz_SOURCES})
    target_compile_options(braid_fuzz_${area} PRIVATE -O0)
    target_link_libraries(braid_fuzz_${area} PUBLIC braid_fuzz ${fuzz_LIBRARIES})
    target_link_libraries(test-fuzz PRIVATE braid_fuzz_${area})
    if(BRAID_SANITIZERS MATCHES fuzzer)
        # Only the parsers' coverage should guide it.
        target_compile_options(braid_fuzz_${area} PRIVATE -fno-sanitize=fuzzer-no-link)
        add_executable(fuzz-${area} $<TARGET_OBJECTS:braid_fuzz_main>)
        set_target_properties(fuzz-${area} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
        target_link_libraries(fuzz-${area} PRIVATE braid_fuzz_${area})
        target_link_options(fuzz-${area} PRIVATE -fsanitize=fuzzer)
        add_dependencies(fuzzers fuzz-${area})
    endif()
endfunction()

braid_add_subdirectories()
