add_executable(emit-spans EXCLUDE_FROM_ALL emit_spans.c)
target_link_libraries(emit-spans PRIVATE braid::trace Threads::Threads)

target_sources(braid-bench PRIVATE view_bench.cpp)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
target_link_libraries(braid-bench PRIVATE PkgConfig::httplib)
add_dependencies(braid-bench emit-spans)
