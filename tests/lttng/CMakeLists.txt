pkg_check_modules(lttng_ust REQUIRED IMPORTED_TARGET lttng-ust)

# The same sources, against each tracer.
foreach(tracer braid lttng)
    add_executable(provider-on-${tracer} programs/application.c programs/legacy.c programs/sample.c)
    target_include_directories(provider-on-${tracer} PRIVATE programs)
    set_target_properties(provider-on-${tracer} PROPERTIES UNITY_BUILD OFF)
endforeach()
target_link_libraries(provider-on-braid PRIVATE braid::lttng)
target_link_libraries(provider-on-lttng PRIVATE PkgConfig::lttng_ust)
target_compile_options(provider-on-lttng PRIVATE -fno-sanitize=all)
target_link_options(provider-on-lttng PRIVATE -fno-sanitize=all)

add_executable(provider-loader programs/loader.c)
add_library(loaded-provider MODULE programs/sample.c)
target_compile_definitions(loaded-provider PRIVATE LOADED_LATER)
foreach(target provider-loader loaded-provider)
    target_include_directories(${target} PRIVATE programs)
    target_link_libraries(${target} PRIVATE braid::lttng ${CMAKE_DL_LIBS})
    # A sanitizer's runtime insists on being loaded before anything in LD_PRELOAD.
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()

braid_add_test(lttng SOURCES lttng_test.cpp)
add_dependencies(test-lttng braid braid_lttng_static provider-on-braid provider-on-lttng provider-loader loaded-provider)
