braid_add_module(export
    SOURCES csv.cpp description.cpp jsonl.cpp output_buffer.cpp print.cpp text.cpp values.cpp
    LIBRARIES braid_timeline)
