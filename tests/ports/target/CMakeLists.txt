# What tests/ports runs under emulation. It is built with the target's compiler.
function(braid_add_target_program name)
    add_executable(${name} ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs LINKER_LANGUAGE C)
    target_link_libraries(${name} PRIVATE braid::trace_static -static -pthread)
endfunction()

set(programs ${PROJECT_SOURCE_DIR}/tests/tracer/programs)
braid_add_target_program(every-field-c ${programs}/every_field.c)
