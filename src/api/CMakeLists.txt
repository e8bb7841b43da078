braid_add_module(api SOURCES formats.cpp traces.cpp LIBRARIES braid_ctf braid_ftrace braid_lttng0 braid_perf braid_recording)
