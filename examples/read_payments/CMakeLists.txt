add_executable(read-payments read_payments.c)
target_link_libraries(read-payments PRIVATE braid::timeline)
