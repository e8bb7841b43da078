add_executable(read-payments read_payments.c)
target_link_libraries(read-payments PRIVATE braid::timeline)
if(BRAID_SANITIZERS)
    # The library then needs the sanitizers' C++ parts.
    set_target_properties(read-payments PROPERTIES LINKER_LANGUAGE CXX)
endif()
