set(copy ${CMAKE_CURRENT_BINARY_DIR}/copy)
get_target_property(sources braid_drain TRACER_SOURCES)
file(GLOB_RECURSE headers ${PROJECT_SOURCE_DIR}/include/braid/*.h ${PROJECT_SOURCE_DIR}/src/clock/*.hpp
     ${PROJECT_SOURCE_DIR}/src/recording/*.hpp ${PROJECT_SOURCE_DIR}/src/tracer/*.hpp)
add_custom_command(OUTPUT ${copy}/tracer.cpp ${copy}/src/tracer/exports.map
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/raise_versions ${PROJECT_SOURCE_DIR} ${copy} ${sources}
                   DEPENDS raise_versions ${sources} ${headers})

add_library(later_objects OBJECT ${copy}/tracer.cpp)
target_include_directories(later_objects PUBLIC ${copy}/include PRIVATE ${copy}/src)
target_compile_options(later_objects PRIVATE -O0 -w -fno-exceptions -fno-threadsafe-statics -fno-sanitize=all)

# It has the real one's soname, so that LD_LIBRARY_PATH swaps them.
add_library(later_tracer SHARED)
target_link_libraries(later_tracer PRIVATE later_objects)
target_include_directories(later_tracer INTERFACE ${copy}/include)
target_link_options(later_tracer PRIVATE -fno-sanitize=all)
braid_limit_exports(later_tracer ${copy}/src/tracer/exports.map)
set_target_properties(later_tracer PROPERTIES OUTPUT_NAME braid SOVERSION ${PROJECT_VERSION_MAJOR}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs/later)

braid_add_program(later-plugin MODULE SOURCES ${PROJECT_SOURCE_DIR}/tests/tracer/programs/plugin.cpp LIBRARIES later_objects)
braid_add_program(later-scenarios SOURCES ${BRAID_SCENARIOS} LIBRARIES later_tracer)
target_compile_definitions(later-scenarios PRIVATE STATIC_PROGRAM braid_2_resolve=braid_3_resolve
                           braid_2_end_span=braid_3_end_span braid_2_recording=braid_3_recording)
target_compile_options(later-scenarios PRIVATE -O0)
# The build tool does not know that the copied headers change with this file.
set_source_files_properties(${BRAID_SCENARIOS} ${PROJECT_SOURCE_DIR}/tests/tracer/programs/plugin.cpp
                            PROPERTIES OBJECT_DEPENDS ${copy}/tracer.cpp)

set_target_properties(later_objects later-plugin later-scenarios PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
