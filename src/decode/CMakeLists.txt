braid_add_module(decode
    SOURCES call_tree.cpp capture.cpp choices.cpp disassembly.cpp fields.cpp images.cpp input.cpp open.cpp opencsd.cpp
            perf_listing.cpp probe.cpp run.cpp summary.cpp totals.cpp
    LIBRARIES braid_coresight braid_flow braid_listing braid_perf braid_pool_file braid_snapshot braid_symbols fmt::fmt)
