# Examples are built as a user builds them, and so cannot link sanitized libraries.
if(NOT BRAID_SANITIZERS)
    add_test(NAME Manual.Examples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples.sh ${PROJECT_BINARY_DIR})
    add_test(NAME Manual.References COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/references.sh $<TARGET_FILE:braid>)
    set_tests_properties(Manual.Examples Manual.References PROPERTIES LABELS docs TIMEOUT 900
                         ENVIRONMENT_MODIFICATION PATH=path_list_append:${BRAID_ARROW}/bin)
endif()
