# What tests/ports runs under emulation, built with the target's compiler.
set(programs ${PROJECT_SOURCE_DIR}/tests/tracer/programs)
include(${programs}/programs.cmake)

braid_add_program(every-field-c SOURCES ${programs}/every_field.c LIBRARIES braid::trace_static -static)
braid_add_program(scenarios SOURCES ${BRAID_SCENARIOS} LIBRARIES braid::trace_static -static)
target_compile_definitions(scenarios PRIVATE STATIC_PROGRAM)
braid_add_program(timer SOURCES ${PROJECT_SOURCE_DIR}/tests/clock/programs/timer.c LIBRARIES braid::trace_static -static)
braid_add_program(paced SOURCES ${PROJECT_SOURCE_DIR}/tests/clock/programs/paced.c LIBRARIES braid::trace_static -static)
braid_add_program(later-shop SOURCES ${PROJECT_SOURCE_DIR}/tests/api/programs/later_shop.c LIBRARIES braid::trace_static -static)
if(BRAID_TRACER_ONLY)
    return()
endif()
braid_add_program(every-field-cpp SOURCES ${programs}/every_field.cpp LIBRARIES braid::trace_static -static)
