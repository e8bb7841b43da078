braid_add_subdirectories()

braid_add_module(formats SOURCES registry.cpp
                 LIBRARIES braid_capture braid_ctf braid_ftrace braid_lttng0 braid_perf braid_recording_reader)
