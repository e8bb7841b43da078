pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET libzstd)

braid_add_module(test_perf_data SOURCES writer.cpp LIBRARIES braid_test_kernel PkgConfig::libzstd)

add_executable(busy-program busy_program.cpp)

braid_add_test(perf SOURCES generated_test.cpp recorded_test.cpp LIBRARIES braid_test_perf_data braid_test_printed)
target_compile_definitions(test-perf PRIVATE BUSY_PROGRAM="$<TARGET_FILE:busy-program>")
add_dependencies(test-perf braid busy-program)
