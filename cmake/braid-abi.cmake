# braid_add_abi_test(TARGET BASELINE file [NAME name] [ALL])
#
# Adds the test NAME, by default TARGET-abi, which fails when TARGET breaks a stable event of the baseline.
# Building NAME-update writes the baseline. ALL treats every event as stable.
function(braid_add_abi_test target)
    cmake_parse_arguments(PARSE_ARGV 1 abi "ALL" "BASELINE;NAME" "")
    if(NOT abi_BASELINE OR abi_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "usage: braid_add_abi_test(TARGET BASELINE file [NAME name] [ALL])")
    endif()
    if(NOT abi_NAME)
        set(abi_NAME ${target}-abi)
    endif()
    get_filename_component(baseline "${abi_BASELINE}" ABSOLUTE)

    # The binary is only read, so a cross build uses the build machine's braid.
    if(NOT CMAKE_CROSSCOMPILING AND NOT BRAID_PROGRAM AND braid_SOURCE_DIR AND TARGET braid)
        set(program $<TARGET_FILE:braid>)
    else()
        if(NOT CMAKE_CROSSCOMPILING)
            set(hints "${braid_DIR}/../../../bin" "${braid_DIR}/../../../../bin")
        endif()
        find_program(BRAID_PROGRAM braid HINTS ${hints} NO_CMAKE_FIND_ROOT_PATH)
        if(NOT BRAID_PROGRAM)
            message(FATAL_ERROR "braid_add_abi_test needs the braid program; install the package braid, or set BRAID_PROGRAM to its path")
        endif()
        set(program "${BRAID_PROGRAM}")
    endif()

    set(options "")
    if(abi_ALL)
        set(options --all)
    endif()
    add_test(NAME ${abi_NAME} COMMAND "${program}" abi check ${options} "${baseline}" $<TARGET_FILE:${target}>)
    get_filename_component(folder "${baseline}" DIRECTORY)
    add_custom_target(${abi_NAME}-update
                      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
                      COMMAND "${program}" abi dump $<TARGET_FILE:${target}> -o "${baseline}"
                      COMMENT "Writing ${baseline}" VERBATIM)
    add_dependencies(${abi_NAME}-update ${target})
endfunction()
