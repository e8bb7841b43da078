braid_add_module(text SOURCES buffer.cpp LIBRARIES braid_base)
