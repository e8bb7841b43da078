# The headers have LTTng's names, so they get a folder of their own that only this package's users search.
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/braid-lttng)
install(DIRECTORY include/ DESTINATION ${headers} COMPONENT tracer-dev)

# Like the tracer, this needs libc alone.
function(braid_add_lttng_layer target type tracer)
    add_library(${target} ${type} messages.c registry.cpp ${PROJECT_SOURCE_DIR}/src/recording/lttng_records.cpp)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src
                               PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${headers}>)
    target_compile_options(${target} PRIVATE -fno-sanitize=all $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions -fno-rtti>)
    target_link_libraries(${target} PUBLIC ${tracer})
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C UNITY_BUILD OFF)
endfunction()

braid_add_lttng_layer(braid_lttng_static STATIC braid_trace_static)
target_compile_definitions(braid_lttng_static PRIVATE "BRAID_API_=__attribute__((visibility(\"hidden\")))")
braid_publish_library(braid_lttng_static AS lttng_static FILE braid-lttng COMPONENT tracer)

braid_add_lttng_layer(braid_lttng SHARED braid_trace)
# The shared tracer hides these.
target_sources(braid_lttng PRIVATE ${PROJECT_SOURCE_DIR}/src/recording/description.cpp
               ${PROJECT_SOURCE_DIR}/src/recording/printf_format.cpp)
target_link_options(braid_lttng PRIVATE -fno-sanitize=all LINKER:--as-needed,-z,defs,-z,nodelete,-z,now)
set_target_properties(braid_lttng PROPERTIES INSTALL_RPATH $ORIGIN)
braid_publish_library(braid_lttng AS lttng FILE braid-lttng COMPONENT tracer PKG_CONFIG braid-lttng
                      DESCRIPTION "Record LTTng-UST tracepoints with braid" INCLUDES braid-lttng REQUIRES braid)
