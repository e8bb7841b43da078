braid_add_module(listing
    SOURCES call_tree.cpp disassembly.cpp fields.cpp item_block.cpp opencsd.cpp perf_listing.cpp run.cpp
            summary.cpp totals.cpp window.cpp
    LIBRARIES braid_capture braid_disassembly braid_query braid_text)
