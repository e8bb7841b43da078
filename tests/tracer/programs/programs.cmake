# braid_add_program(NAME [MODULE] SOURCES file... [LIBRARIES target...] [SANITIZE kind]): something for tests to
# record, in build/PRESET/programs. It has only the sanitizer that it asks for.
function(braid_add_program name)
    cmake_parse_arguments(program MODULE SANITIZE "SOURCES;LIBRARIES" ${ARGN})
    if(program_MODULE)
        add_library(${name} MODULE ${program_SOURCES})
    else()
        add_executable(${name} ${program_SOURCES})
    endif()
    set(folder ${PROJECT_BINARY_DIR}/programs)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder}
                          PREFIX "" UNITY_BUILD OFF)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
    set(sanitize -fno-sanitize=all $<$<BOOL:${program_SANITIZE}>:-fsanitize=${program_SANITIZE}>)
    target_compile_options(${name} PRIVATE ${sanitize})
    target_link_options(${name} PRIVATE ${sanitize})
    target_link_libraries(${name} PRIVATE ${program_LIBRARIES} -pthread)
endfunction()

set(BRAID_SCENARIOS scenarios.c pool.c processes.c signals.c threads.c values.c)
list(TRANSFORM BRAID_SCENARIOS PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
