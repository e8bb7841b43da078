braid_add_module(export
    SOURCES csv.cpp description.cpp jsonl.cpp line_plan.cpp output_buffer.cpp print.cpp text.cpp values.cpp
            chrome.cpp ctf.cpp ctf_shapes.cpp pending_output.cpp perfetto.cpp range.cpp selection.cpp tracks.cpp
            autofdo.cpp folded.cpp lcov.cpp
    LIBRARIES braid_analysis braid_flow braid_listing braid_timeline)

braid_add_subdirectories()

braid_add_module(export_job SOURCES job.cpp LIBRARIES braid_export braid_parquet)
