braid_add_module(recording SOURCES functions.cpp recording.cpp system_calls.cpp
                 LIBRARIES braid_ctf braid_pool_file braid_symbols)
