braid_add_module(api SOURCES formats.cpp LIBRARIES braid_timeline)
