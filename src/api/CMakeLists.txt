braid_add_module(api SOURCES formats.cpp traces.cpp LIBRARIES braid_ctf braid_recording)
