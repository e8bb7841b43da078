pkg_check_modules(lttng_ust REQUIRED IMPORTED_TARGET lttng-ust)

add_executable(touch-pages touch_pages.c)
target_compile_options(touch-pages PRIVATE -finstrument-functions)
target_link_libraries(touch-pages PRIVATE braid::trace PkgConfig::lttng_ust)

braid_add_test(recording SOURCES recording_test.cpp)
add_dependencies(test-recording braid touch-pages)
