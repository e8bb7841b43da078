braid_add_module(recording_reader SOURCES bundling.cpp gaps.cpp holds.cpp instruction_trace.cpp kernel_data.cpp listed_files.cpp probes.cpp recording.cpp system_calls.cpp
                 call_class.cpp call_files.cpp descriptor_tables.cpp
                 LIBRARIES braid_perf braid_ctf braid_recording braid_symbols)
