braid_add_module(probes
    SOURCES
        recorder_options.cpp
    LIBRARIES braid_process braid_record braid_symbols)
