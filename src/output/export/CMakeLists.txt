braid_add_module(export
    SOURCES autofdo.cpp chrome.cpp coverage.cpp ctf.cpp ctf_block.cpp ctf_shapes.cpp folded.cpp lcov.cpp pending_output.cpp perfetto.cpp
            track_block.cpp
            tracks.cpp
    LIBRARIES braid_analysis braid_disassembly braid_execution braid_query braid_traced_calls braid_values)

braid_add_subdirectories()

braid_add_module(export_job SOURCES job.cpp LIBRARIES braid_export braid_parquet)
