braid_add_module(recording SOURCES recording.cpp system_calls.cpp LIBRARIES braid_ctf)
