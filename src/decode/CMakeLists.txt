braid_add_module(decode
    SOURCES capture.cpp fields.cpp images.cpp input.cpp opencsd.cpp probe.cpp run.cpp summary.cpp totals.cpp
    LIBRARIES braid_coresight braid_snapshot braid_symbols fmt::fmt)
