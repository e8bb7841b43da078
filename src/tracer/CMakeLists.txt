set(BRAID_TRACER_SHARED_SOURCES
    catalogue.cpp description.cpp format.cpp layout.cpp pool.cpp system.cpp
    drain/bookkeeping.cpp drain/drain.cpp drain/ledger.cpp drain/metadata.cpp drain/trace_files.cpp drain/walk.cpp)
set(BRAID_TRACER_PROGRAM_SOURCES
    connection.cpp entry.cpp functions.cpp leasing.cpp mailbox.cpp mark.cpp standalone.cpp threads.cpp values.cpp)

# braid_add_tracer(TARGET STATIC|SHARED): the tracer needs libc alone, and must not trace or sanitize itself.
function(braid_add_tracer target type)
    get_target_property(sources braid_drain TRACER_SOURCES)
    add_library(${target} ${type} ${sources})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-sanitize=all
                           $<$<CXX_COMPILER_ID:GNU>:-fno-instrument-functions> -ffunction-sections)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
    if(type STREQUAL STATIC)
        target_compile_definitions(${target} PRIVATE "BRAID_API_=__attribute__((visibility(\"hidden\")))")
        set_source_files_properties(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/functions.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
endfunction()

# The part that the recorder and the readers use too.
braid_add_module(drain SOURCES ${BRAID_TRACER_SHARED_SOURCES})
get_target_property(clock_sources braid_clock INTERFACE_SOURCES)
target_sources(braid_drain PRIVATE ${clock_sources})
set(sources ${BRAID_TRACER_SHARED_SOURCES} ${BRAID_TRACER_PROGRAM_SOURCES})
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_target_properties(braid_drain PROPERTIES TRACER_SOURCES "${sources};${clock_sources}")

braid_add_tracer(braid_trace_static STATIC)
braid_publish_library(braid_trace_static AS trace_static FILE braid COMPONENT tracer)

braid_add_tracer(braid_trace SHARED)
braid_publish_library(braid_trace AS trace FILE braid COMPONENT tracer PKG_CONFIG braid DESCRIPTION "Record a program's events")
target_compile_definitions(braid_trace PRIVATE BRAID_SHARED_LIBRARY)
# It stays loaded, so that libraries that use it come and go freely. Binding at load keeps the dynamic linker out
# of signal handlers.
target_link_options(braid_trace PRIVATE -fno-sanitize=all
                    LINKER:--as-needed,-z,defs,-z,nodelete,-z,now,-Bsymbolic-functions,--gc-sections)
braid_limit_exports(braid_trace exports.map)
