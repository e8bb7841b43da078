add_library(braid_trace INTERFACE)
install(TARGETS braid_trace EXPORT braid)
