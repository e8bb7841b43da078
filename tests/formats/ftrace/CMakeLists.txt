pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET libzstd)
find_package(ZLIB REQUIRED)

braid_add_module(test_trace_dat SOURCES writer.cpp LIBRARIES braid_test_kernel PkgConfig::libzstd ZLIB::ZLIB)

braid_add_test(ftrace SOURCES ftrace_test.cpp LIBRARIES braid_test_trace_dat fmt::fmt braid_test_printed)
add_dependencies(test-ftrace braid)
