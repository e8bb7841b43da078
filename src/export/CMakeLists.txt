braid_add_module(export
    SOURCES csv.cpp description.cpp jsonl.cpp line_plan.cpp output_buffer.cpp print.cpp text.cpp values.cpp
    LIBRARIES braid_timeline)
