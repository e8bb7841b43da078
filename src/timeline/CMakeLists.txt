braid_add_module(timeline
    SOURCES alignment.cpp batch.cpp catalog.cpp clock.cpp condition.cpp expression.cpp field_check.cpp
            filter.cpp merge.cpp printf.cpp reader.cpp spans.cpp summary.cpp type.cpp value.cpp warnings.cpp
    LIBRARIES braid_base)
