braid_add_module(probes
    SOURCES
        ../record/kernel/mapped_file_search.cpp
        live_unwinder.cpp
        recorder_options.cpp
    LIBRARIES braid_process braid_record braid_symbols)
