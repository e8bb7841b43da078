include(programs.cmake)

braid_add_program(every-field-c SOURCES every_field.c LIBRARIES braid::trace)
braid_add_program(every-field-cpp SOURCES every_field.cpp LIBRARIES braid::trace_static)

braid_add_program(scenarios SOURCES ${BRAID_SCENARIOS} libraries.c LIBRARIES braid::trace)
braid_add_program(scenarios-alone SOURCES ${BRAID_SCENARIOS} libraries.c LIBRARIES braid::trace_static)
foreach(kind address thread)
    braid_add_program(scenarios-${kind} SOURCES ${BRAID_SCENARIOS} libraries.c LIBRARIES braid::trace SANITIZE ${kind})
endforeach()

braid_add_program(plugin-shared MODULE SOURCES plugin.cpp LIBRARIES braid::trace)
braid_add_program(plugin-static MODULE SOURCES plugin.cpp LIBRARIES braid::trace_static)
braid_add_program(plugin-other MODULE SOURCES plugin.cpp LIBRARIES braid::trace_static)
target_compile_definitions(plugin-other PRIVATE OTHER_FIELDS)

braid_add_tracer(braid_trace_stepped STATIC)
set_target_properties(braid_trace_stepped PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(braid_trace_stepped PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_options(braid_trace_stepped PUBLIC -include ${CMAKE_CURRENT_SOURCE_DIR}/steps.h)
braid_add_program(stepped SOURCES stepped.c LIBRARIES braid_trace_stepped)
braid_add_program(overtaken SOURCES overtaken.c LIBRARIES braid_trace_stepped)

braid_add_program(calls SOURCES calls.c)
target_compile_options(calls PRIVATE -O0 -finstrument-functions)
