braid_add_module(capture SOURCES capture.cpp choices.cpp images.cpp input.cpp open.cpp probe.cpp
                 LIBRARIES braid_coresight braid_execution braid_perf braid_recording braid_snapshot braid_symbols fmt::fmt)
