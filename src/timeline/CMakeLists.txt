braid_add_module(timeline
    SOURCES batch.cpp catalog.cpp clock.cpp merge.cpp printf.cpp type.cpp value.cpp warnings.cpp
    LIBRARIES braid_base)
