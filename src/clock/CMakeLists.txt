# Built into braid_drain and each flavour of the tracer; see src/recording and src/tracer.
add_library(braid_clock INTERFACE)
target_sources(braid_clock INTERFACE clock.cpp counter.cpp sample.cpp)
